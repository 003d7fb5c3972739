package graph_test

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/installer/internal/graph"
)

var letters = []string{"a", "b", "c", "d", "e", "f"}

// drawGraph returns a graph whose needs may name something that it lacks.
func drawGraph(t *rapid.T, acyclic bool) graph.Graph {
	g := graph.Graph{Names: rapid.Permutation(letters).Draw(t, "names"), Needs: map[string][]string{}}
	for i, name := range letters {
		candidates := letters
		if acyclic {
			candidates = letters[:i]
		}
		g.Needs[name] = rapid.SliceOfN(rapid.SampledFrom(append(slices.Clone(candidates), "absent")), 0, 3).Draw(t, name)
	}
	return g
}

// closure returns which names need which, worked out in another way than the package does.
func closure(g graph.Graph) (needs map[[2]string]bool, cyclic bool) {
	needs = map[[2]string]bool{}
	for name, direct := range g.Needs {
		for _, need := range direct {
			needs[[2]string{name, need}] = true
		}
	}
	for _, via := range letters {
		for _, from := range letters {
			for _, to := range letters {
				if needs[[2]string{from, via}] && needs[[2]string{via, to}] {
					needs[[2]string{from, to}] = true
				}
			}
		}
	}
	return needs, slices.ContainsFunc(letters, func(name string) bool { return needs[[2]string{name, name}] })
}

func TestOrderPutsNeedsFirstOrShowsARealCycle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGraph(t, rapid.Bool().Draw(t, "acyclic"))
		order, cycle := g.Order()
		if _, cyclic := closure(g); cyclic {
			require.Empty(t, order)
			require.Greater(t, len(cycle), 1)
			require.Equal(t, cycle[0], cycle[len(cycle)-1])
			for i, name := range cycle[1:] {
				require.Contains(t, g.Needs[cycle[i]], name)
			}
			return
		}
		require.Empty(t, cycle)
		require.ElementsMatch(t, g.Names, order)
		for i, name := range order {
			for _, need := range g.Needs[name] {
				require.NotContains(t, order[i:], need)
			}
		}
		again, _ := graph.Graph{Names: order, Needs: g.Needs}.Order()
		require.Equal(t, order, again, "an order that fits is kept")
	})
}

func TestReachesFollowsEveryChainOfNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGraph(t, rapid.Bool().Draw(t, "acyclic"))
		needs, _ := closure(g)
		for _, from := range letters {
			for _, to := range letters {
				require.Equal(t, needs[[2]string{from, to}], g.Reaches(from, to), "%s to %s", from, to)
			}
		}
	})
}

func TestAReversedGraphHasNoCycleAndLosesOnlyEdgesOfOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGraph(t, rapid.Bool().Draw(t, "acyclic"))
		needs, _ := closure(g)
		reversed := g.Reversed()
		_, cyclic := closure(reversed)
		require.False(t, cyclic)
		for _, from := range letters {
			for _, to := range letters {
				edge, turned := slices.Contains(g.Needs[from], to), slices.Contains(reversed.Needs[to], from)
				require.True(t, edge == turned || edge && needs[[2]string{to, from}], "%s to %s", from, to)
			}
		}
	})
}

func TestRunSkipsExactlyWhatNeedsAFailureAndStartsNothingEarly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGraph(t, true)
		failing := rapid.SliceOfN(rapid.SampledFrom(letters), 0, 2).Draw(t, "failing")
		var mu sync.Mutex
		var ended []string
		skippedFor := map[string]string{}
		g.Run(func(name string) bool {
			mu.Lock()
			defer mu.Unlock()
			ended = append(ended, name)
			return !slices.Contains(failing, name)
		}, func(name, need string) {
			mu.Lock()
			defer mu.Unlock()
			ended, skippedFor[name] = append(ended, name), need
		})

		require.ElementsMatch(t, letters, ended)
		needs, _ := closure(g)
		for i, name := range ended {
			cause, skipped := skippedFor[name]
			require.Equal(t, slices.ContainsFunc(failing, func(failed string) bool { return needs[[2]string{name, failed}] }), skipped, name)
			if skipped {
				require.Contains(t, g.Needs[name], cause)
				require.True(t, slices.Contains(failing, cause) || skippedFor[cause] != "", "%s succeeded", cause)
				continue
			}
			for _, need := range g.Needs[name] {
				require.NotContains(t, ended[i:], need)
			}
		}
	})
}

func TestWorkStartsAsSoonAsItsOwnNeedsAreDone(t *testing.T) {
	// If the slow one held up the others, synctest would report a deadlock.
	synctest.Test(t, func(t *testing.T) {
		g, latch := graph.Graph{Names: []string{"slow", "first", "second"}, Needs: map[string][]string{"second": {"first"}}}, graph.NewLatch()
		g.Run(func(name string) bool {
			if name == "second" {
				latch.Open(true)
			}
			return name != "slow" || latch.Wait()
		}, func(name, _ string) { t.Errorf("%s was skipped", name) })
		latch.Open(false)
		require.True(t, latch.Wait(), "only the first outcome counts")
	})
}
