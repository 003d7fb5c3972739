package config

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"

	"example.com/installer/internal/source"
)

// parser turns YAML into nodes, and goes on after a problem so that all are reported together.
type parser struct {
	problems
	parsed map[*yaml.Node]*node // so that aliases share their anchor's node, and its problems
}

// parse returns the documents that are not empty, and the problems that leave them readable.
func parse(file string, data []byte) ([]*node, problems, error) {
	documents, err := source.Documents(file, data)
	if err != nil {
		return nil, problems{}, err
	}
	p := parser{problems: problems{file: file}, parsed: map[*yaml.Node]*node{}}
	var roots []*node
	for _, document := range documents {
		roots = append(roots, p.node(document))
	}
	return roots, p.problems, nil
}

func (p *parser) node(y *yaml.Node) *node {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if n := p.parsed[y]; n != nil {
		return n
	}
	n := &node{line: y.Line}
	switch y.Kind {
	case yaml.MappingNode:
		n.shape, n.entries = mapping, p.entries(y.Content)
	case yaml.SequenceNode:
		n.shape = list
		for _, item := range y.Content {
			n.items = append(n.items, p.node(item))
		}
	default:
		p.scalar(y, n)
	}
	p.parsed[y] = n
	return n
}

func (p *parser) scalar(y *yaml.Node, n *node) {
	value, err := source.Value(p.file, y)
	if err != nil {
		if located, ok := errors.AsType[*source.Error](err); ok {
			err = located.Err
		}
		p.malformed(y.Line, "%w", err)
		value = y.Value
	}
	switch value := value.(type) {
	case nil:
		n.shape = null
	case string:
		n.shape, n.value, n.text = scalar, value, value
	default:
		n.shape, n.value, n.text = scalar, value, y.Value
	}
}

func (p *parser) entries(content []*yaml.Node) []entry {
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(content, 2) {
		if pair[0].Tag == "!!merge" {
			merged = append(merged, p.merged(p.node(pair[1]))...)
			continue
		}
		switch key := p.node(pair[0]); {
		case key.shape != scalar:
			p.malformed(pair[0].Line, "a key must be text, not %s", key.shape)
		case lines[key.text] != 0:
			p.malformed(pair[0].Line, "duplicate key %s, first on line %d", source.QuoteKey(key.text), lines[key.text])
		default:
			lines[key.text] = pair[0].Line
			own = append(own, entry{key, p.node(pair[1])})
		}
	}
	for _, e := range merged {
		if lines[e.key.text] == 0 {
			lines[e.key.text] = e.key.line
			own = append(own, e)
		}
	}
	return own
}

// merged returns what a "<<" key brings in; of equal keys the first counts.
func (p *parser) merged(n *node) []entry {
	mappings := []*node{n}
	if n.shape == list {
		mappings = n.items
	}
	var entries []entry
	for _, m := range mappings {
		if m.shape != mapping {
			p.malformed(m.line, "<< merges mappings, not %s", m.shape)
		}
		entries = append(entries, m.entries...)
	}
	return entries
}
