package source

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Value returns what kubectl would read from the node: map[string]any, []any, string, bool, int64, float64 or nil.
// Where kubectl would silently drop or change something, it is an error. No two parts of the result share memory.
func Value(file string, node *yaml.Node) (any, error) {
	if err := new(Budget).checkTree(file, node); err != nil {
		return nil, err
	}
	c := converter{file: file}
	value := c.value(node)
	if err := Join(c.problems...); err != nil {
		return nil, err
	}
	return value, nil
}

// converter goes on after a problem, so that all are reported together.
type converter struct {
	file     string
	problems []error
	faulty   map[*yaml.Node]bool // aliases lead to one node many times
}

func (c *converter) refuse(node *yaml.Node, format string, args ...any) {
	if c.faulty == nil {
		c.faulty = map[*yaml.Node]bool{}
	}
	if !c.faulty[node] {
		c.faulty[node] = true
		c.problems = append(c.problems, Position{c.file, node.Line}.Errorf(format, args...))
	}
}

func (c *converter) value(node *yaml.Node) any {
	node = resolved(node)
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(knownTags, node.Tag) {
		c.refuse(node, "a tag means nothing here; quote a value that starts with !")
	}
	switch node.Kind {
	case yaml.MappingNode:
		return c.mapping(node)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = c.value(item)
		}
		return list
	case yaml.ScalarNode:
		value, err := scalar(node)
		if err != nil {
			c.refuse(node, "%w", err)
		}
		return wholeAsInteger(value)
	default:
		return nil
	}
}

func (c *converter) mapping(node *yaml.Node) map[string]any {
	result := make(map[string]any, len(node.Content)/2)
	lines := make(map[string]int)
	for pair := range slices.Chunk(node.Content, 2) {
		if isMerge(pair[0]) {
			c.merge(result, pair[0], pair[1])
			continue
		}
		name, err := keyName(pair[0])
		if err != nil {
			c.refuse(pair[0], "%w", err)
			continue
		}
		if first, repeated := lines[name]; repeated {
			c.refuse(pair[0], "duplicate key %s, first on line %d%s", QuoteKey(name), first, duplicateHint(name))
		}
		lines[name], result[name] = pair[0].Line, c.value(pair[1])
	}
	return result
}

func duplicateHint(name string) string {
	if name == "apiVersion" || name == "kind" {
		return "; is a --- missing between two documents?"
	}
	return ""
}

// merge applies "<<". kubectl lets it replace the keys above it and YAML does not, so we take neither side.
func (c *converter) merge(into map[string]any, key, from *yaml.Node) {
	merged := map[string]any{}
	for _, node := range slices.Backward(mergeSources(from)) {
		fields, ok := c.value(node).(map[string]any)
		if !ok {
			c.refuse(key, "<< needs a mapping, or a list of mappings")
		}
		maps.Copy(merged, fields)
	}
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		if earlier, set := into[name]; set && !reflect.DeepEqual(earlier, merged[name]) {
			c.refuse(key, "<< brings %s, which is also set above it, and tools differ on which wins; put << first",
				QuoteKey(name))
		}
		into[name] = merged[name]
	}
}

func mergeSources(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" && key.Value == "<<" }

func resolved(node *yaml.Node) *yaml.Node {
	switch {
	case node.Kind == yaml.AliasNode:
		return node.Alias
	case node.Kind == yaml.DocumentNode && len(node.Content) == 1:
		return node.Content[0]
	}
	return node
}

// wholeAsInteger makes 1.0 and 1e3 integers, as their way through JSON does in kubectl.
func wholeAsInteger(value any) any {
	if number, ok := value.(float64); ok {
		if whole, err := strconv.ParseInt(strconv.FormatFloat(number, 'f', -1, 64), 10, 64); err == nil {
			return whole
		}
	}
	return value
}
