package source

import (
	"errors"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// keyName returns a key as kubectl spells it in JSON.
func keyName(key *yaml.Node) (string, error) {
	key = resolved(key)
	if key.Kind != yaml.ScalarNode {
		return "", errors.New("a mapping or list cannot be a key; " + templateHint)
	}
	value, err := scalar(key)
	if err != nil {
		return "", err
	}
	switch value := value.(type) {
	case string:
		return value, nil
	case bool:
		return strconv.FormatBool(value), nil
	case int64:
		return strconv.FormatInt(value, 10), nil
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 32), nil
	}
	return "", errors.New("a key cannot be empty or null; quote it to make it a string")
}

var ordinaryKey = regexp.MustCompile(`^[\pL\pN\pZ_./$-]{0,253}$`)

// QuoteKey quotes a key for a message, unless it may hold a value: with no space after the colon,
// {password:secret} is one key.
func QuoteKey(name string) string {
	if !ordinaryKey.MatchString(name) {
		return "(not shown; is a space missing after a colon?)"
	}
	return strconv.Quote(name)
}

// Child returns the value under a key or decimal index, and the line where its entry starts. It follows aliases
// and merge keys, and returns nil if there is no such child. The node must come from Documents.
func Child(node *yaml.Node, name string) (child *yaml.Node, line int) {
	node = resolved(node)
	if node.Kind == yaml.MappingNode {
		return field(node, name)
	}
	index, err := strconv.Atoi(name)
	if err != nil || index < 0 || index >= len(node.Content) {
		return nil, 0
	}
	return node.Content[index], node.Content[index].Line
}

func field(mapping *yaml.Node, name string) (child *yaml.Node, line int) {
	var merged []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if isMerge(pair[0]) {
			merged = append(merged, mergeSources(pair[1])...)
		} else if key, err := keyName(pair[0]); err == nil && key == name {
			return pair[1], pair[0].Line
		}
	}
	for _, node := range merged {
		if child, line = Child(node, name); child != nil {
			break
		}
	}
	return child, line
}
