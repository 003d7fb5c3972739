// Package graph orders named things by what they need, and runs them side by side.
package graph

import (
	"slices"
	"sync"
)

// Graph maps each name to the names that it needs. A need that is not in Names counts as met.
type Graph struct {
	Names []string
	Needs map[string][]string
}

// Order returns the names, each after its needs and otherwise as given.
// If there is a cycle it returns that instead, with its first name repeated at the end.
func (g Graph) Order() (order, cycle []string) {
	var path []string
	var visit func(name string) bool
	visit = func(name string) bool {
		if slices.Contains(order, name) || !slices.Contains(g.Names, name) {
			return true
		}
		if start := slices.Index(path, name); start >= 0 {
			cycle = append(slices.Clone(path[start:]), name)
			return false
		}
		path = append(path, name)
		for _, need := range g.Needs[name] {
			if !visit(need) {
				return false
			}
		}
		path, order = path[:len(path)-1], append(order, name)
		return true
	}
	for _, name := range g.Names {
		if !visit(name) {
			return nil, cycle
		}
	}
	return order, nil
}

// Reaches reports whether from needs to, directly or through others.
func (g Graph) Reaches(from, to string) bool {
	seen := map[string]bool{}
	var visit func(string) bool
	visit = func(name string) bool {
		if seen[name] {
			return false
		}
		seen[name] = true
		return slices.Contains(g.Needs[name], to) || slices.ContainsFunc(g.Needs[name], visit)
	}
	return visit(from)
}

// Reversed returns the graph for undoing. It leaves out any edge that would close a cycle:
// needs that were recorded by different versions of an installation may contradict each other.
func (g Graph) Reversed() Graph {
	reversed := Graph{Names: g.Names, Needs: map[string][]string{}}
	for _, name := range g.Names {
		for _, need := range g.Needs[name] {
			if need != name && !reversed.Reaches(name, need) {
				reversed.Needs[need] = append(reversed.Needs[need], name)
			}
		}
	}
	return reversed
}

// Run calls work for each name as soon as work has succeeded for all its needs. Where one did not,
// it calls skip with that need instead. The graph must have no cycle.
func (g Graph) Run(work func(name string) (ok bool), skip func(name, need string)) {
	latches := map[string]*Latch{}
	for _, name := range g.Names {
		latches[name] = NewLatch()
	}
	var running sync.WaitGroup
	for _, name := range g.Names {
		running.Go(func() {
			for _, need := range g.Needs[name] {
				if latch := latches[need]; latch != nil && !latch.Wait() {
					skip(name, need)
					latches[name].Open(false)
					return
				}
			}
			latches[name].Open(work(name))
		})
	}
	running.Wait()
}

// Latch passes one outcome to any number of waiters.
type Latch struct {
	once   sync.Once
	opened chan struct{}
	ok     bool
}

// NewLatch returns a closed latch.
func NewLatch() *Latch { return &Latch{opened: make(chan struct{})} }

// Open sets the outcome. Only the first call counts.
func (l *Latch) Open(ok bool) {
	l.once.Do(func() {
		l.ok = ok
		close(l.opened)
	})
}

// Wait returns the outcome once there is one.
func (l *Latch) Wait() bool {
	<-l.opened
	return l.ok
}
