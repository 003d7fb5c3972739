package desired

import (
	"fmt"
	"slices"
	"strings"

	"example.com/installer/internal/graph"
)

// A component has two nodes in the graph of waits: one for its namespaces phase, and one under its own name for the rest.
// So two components can each use a namespace of the other.
const namespacesNode = "/namespaces"

// waitGraph is the graph of all waits, with the reason for each.
type waitGraph struct {
	graph.Graph
	reasons map[[2]string]string
}

func newWaitGraph(drafts []*draft) waitGraph {
	w := waitGraph{Graph: graph.Graph{Needs: map[string][]string{}}, reasons: map[[2]string]string{}}
	for _, d := range drafts {
		w.Names = append(w.Names, d.Name+namespacesNode, d.Name)
		w.Needs[d.Name] = []string{d.Name + namespacesNode}
	}
	return w
}

// need notes that d starts only when another component is done, if that is enabled.
func (w waitGraph) need(d *draft, other, reason string) {
	if slices.Contains(w.Names, other) && !slices.Contains(d.Needs, other) {
		d.Needs = append(d.Needs, other)
		w.add(d.Name+namespacesNode, other, reason)
	}
}

// imply is need for what d uses, which may be its own.
func (w waitGraph) imply(d *draft, other, reason string) {
	if other != d.Name {
		w.need(d, other, reason)
	}
}

// useNamespace notes that d goes on after its own namespaces phase only when another's is done.
func (w waitGraph) useNamespace(d *draft, other, namespace string) {
	if other != d.Name && !slices.Contains(d.NamespacesFrom, other) {
		d.NamespacesFrom = append(d.NamespacesFrom, other)
		w.add(d.Name, other+namespacesNode, "uses the namespace "+namespace+" of")
	}
}

func (w waitGraph) add(from, to, reason string) {
	w.Needs[from], w.reasons[[2]string{from, to}] = append(w.Needs[from], to), reason
}

// describe returns the components of a cycle, the first one again at the end, and why each waits for the next.
func (w waitGraph) describe(cycle []string) (components []string, reasons string) {
	var steps []string
	for i, node := range cycle[:len(cycle)-1] {
		if reason := w.reasons[[2]string{node, cycle[i+1]}]; reason != "" {
			from, to := strings.TrimSuffix(node, namespacesNode), strings.TrimSuffix(cycle[i+1], namespacesNode)
			components, steps = append(components, from), append(steps, fmt.Sprintf("%s %s %s", from, reason, to))
		}
	}
	return append(components, components[0]), strings.Join(steps, "; ")
}

// order lists the components and their objects as one worker would take them.
func (b *builder) order(waits waitGraph) {
	nodes, cycle := waits.Order()
	if cycle != nil {
		names, reasons := waits.describe(cycle)
		b.report(b.draft(names[0]).At.Errorf("the components wait for each other: %s (%s)", strings.Join(names, " → "), reasons))
	}
	listed := map[*Object]bool{}
	for _, node := range nodes {
		name, early := strings.CutSuffix(node, namespacesNode)
		component := b.draft(name).Component
		if !early {
			b.Components = append(b.Components, component)
		}
		slices.SortStableFunc(component.Objects, func(x, y *Object) int { return b.Rank(x.Phase) - b.Rank(y.Phase) })
		for _, object := range slices.Concat(component.Common, component.Objects) {
			if !listed[object] && (!early || b.Rank(object.Phase) == 0) {
				listed[object] = true
				b.Objects = append(b.Objects, object)
			}
		}
	}
}
