package source

import "go.yaml.in/yaml/v3"

// valueOverhead is what a value weighs besides its text, so that many empty values count too.
const valueOverhead = 32

// extent is the size of a tree with its aliases expanded.
type extent struct{ bytes, levels int }

// ruler measures a tree without expanding it, so that a billion laughs cost no more than their text.
type ruler struct {
	file    string
	budget  *Budget
	anchors map[*yaml.Node]*extent // nil while the anchor is being measured
}

// checkTree refuses a tree that is too deep, contains itself or expands beyond the budget.
func (b *Budget) checkTree(file string, root *yaml.Node) error {
	r := ruler{file: file, budget: b, anchors: map[*yaml.Node]*extent{}}
	_, err := r.measure(root, 0)
	return err
}

func (r ruler) measure(node *yaml.Node, depth int) (extent, error) {
	if depth > MaxDepth {
		return extent{}, tooDeep(Position{r.file, node.Line})
	}
	if node.Kind == yaml.AliasNode {
		return r.measureAlias(node, depth)
	}
	total := extent{bytes: valueOverhead + len(node.Value)}
	for _, child := range node.Content {
		part, err := r.measure(child, depth+1)
		if err != nil {
			return extent{}, err
		}
		total = extent{bytes: total.bytes + part.bytes, levels: max(total.levels, part.levels+1)}
	}
	return total, nil
}

func (r ruler) measureAlias(alias *yaml.Node, depth int) (extent, error) {
	at := Position{r.file, alias.Line}
	size, seen := r.anchors[alias.Alias]
	if seen && size == nil {
		return extent{}, at.Errorf("an alias refers to a value that contains it")
	}
	if !seen {
		r.anchors[alias.Alias] = nil
		measured, err := r.measure(alias.Alias, depth)
		if err != nil {
			return extent{}, err
		}
		size = &measured
		r.anchors[alias.Alias] = size
	}
	if depth+size.levels > MaxDepth {
		return extent{}, tooDeep(at)
	}
	return *size, r.budget.spendAliased(at, size.bytes)
}
