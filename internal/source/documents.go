package source

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Documents parses YAML or JSON, and returns the root of each document that is not empty. Lines are those of the
// file. The trees are within the limits and free of cycles, so they are safe to walk through their aliases.
// When some documents are broken, the others are returned along with the error.
func Documents(file string, data []byte) ([]*yaml.Node, error) {
	return new(Budget).Documents(file, data)
}

// Documents is like the function Documents, and counts the documents and their aliases against the budget.
func (b *Budget) Documents(file string, data []byte) ([]*yaml.Node, error) {
	parts, err := b.split(file, data)
	if err != nil {
		return nil, err
	}
	return Gather(parts, b.parse)
}

func (b *Budget) split(file string, data []byte) ([]section, error) {
	if len(data) > MaxBytes {
		return nil, tooLarge(Position{File: file})
	}
	text, err := plainText(file, data)
	if err != nil {
		return nil, err
	}
	var parts []section
	for part := range sections(file, text) {
		if err := b.spendDocuments(part.start, 1); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (b *Budget) parse(part section) ([]*yaml.Node, error) {
	roots, err := part.parse()
	if err != nil {
		return nil, err
	}
	if len(roots) > 1 {
		if err := b.spendDocuments(part.start, len(roots)-1); err != nil {
			return nil, err
		}
	}
	for _, root := range roots {
		shiftLines(root, part.start.Line-1)
		if err := b.checkTree(part.start.File, root); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(roots, isNull), nil
}

// parse returns trees whose lines count from the start of the section.
func (s section) parse() ([]*yaml.Node, error) {
	var jsonError error
	if jsonStart.Match(s.text) {
		var roots []*yaml.Node
		if roots, jsonError = s.parseJSON(); jsonError == nil || isLimit(jsonError) {
			return roots, jsonError
		}
	}
	// YAML's flow style may start like JSON.
	roots, err := parseYAML(bytes.NewReader(s.text))
	switch {
	case err == nil:
		return roots, nil
	case jsonError != nil:
		return nil, jsonError
	}
	return nil, s.syntaxError(err)
}

func parseYAML(text io.Reader) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(text)
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

func shiftLines(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		shiftLines(child, lines)
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
