package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/test/faultproxy"
)

var chaosRates = faultproxy.Rates{TooManyRequests: 0.02, ServerError: 0.04, DropBefore: 0.04, DropAfter: 0.04}

// INSTALLER_CHAOS_SEEDS=N runs the seeds 1 to N; -run 'TestChaos/^seed-7$' then picks one. A seed fixes how far into
// a run the kill comes, and the sequence of faults, but not the order of parallel requests.
func TestChaosLeavesNothingThatOnePlainRunDoesNotMend(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("INSTALLER_CHAOS_SEEDS"), "3"))
	require.NoError(t, err, "INSTALLER_CHAOS_SEEDS")
	require.Positive(t, seeds, "INSTALLER_CHAOS_SEEDS")

	// A life without faults tells how many writes each stage has, so that the kills can be spread over all of them.
	lengths := map[string]int{}
	rehearsal := newChaosSite(newSite(t))
	rehearsal.life(false, func(stage string, args []string) { lengths[stage] = chaosLength(rehearsal.changesOfRun(args...)) })
	lengths[chaosPurgeAtOnce] = lengths["deinit"] + lengths["purge"]
	t.Logf("writes without faults: %v", lengths)

	tally := &chaosTally{kills: map[string]int{}}
	t.Cleanup(func() { tally.report(t) })
	for seed := 1; seed <= seeds; seed++ {
		t.Run(fmt.Sprintf("seed-%d", seed), func(t *testing.T) {
			c, random := newChaosSite(newSite(t)), rand.New(rand.NewPCG(uint64(seed), 0))
			removal := []string{chaosPurgeAtOnce, "deinit", "purge"}[seed%3] // the one that is killed
			c.life(removal == chaosPurgeAtOnce, func(stage string, args []string) {
				if args[0] == "init" || stage == removal {
					tally.add(stage, c.disturb(random, stage, lengths[stage], args))
				}
				if stage == "upgrade" {
					c.requireWebhookClosed()
				}
				plain := c.ok(args...)
				t.Cleanup(func() {
					if t.Failed() {
						t.Logf("the plain %s: %s", stage, plain)
					}
				})
			})
		})
	}
}

// chaosLength counts each Widget's write once. How often it is sent before the webhook can be reached varies, and
// would move a seed's kills from one test run to the next.
func chaosLength(writes []string) int {
	slices.Sort(writes)
	return len(slices.CompactFunc(writes, func(a, b string) bool { return a == b && strings.Contains(a, "/widgets/") }))
}

const chaosPurgeAtOnce = "purge without deinit"

// life installs, upgrades and removes the platform. It has reach carry out each stage, and checks the outcome.
func (c *chaosSite) life(purgeAtOnce bool, reach func(stage string, args []string)) {
	stage := func(name string, check func(), args ...string) {
		reach(name, args)
		check()
		require.Empty(c.t, c.changesOfRun(args...), "a further run after the %s wrote", name)
	}
	v1, v2 := chaosV1(c.nodePort), chaosV2(c.nodePort)

	v1.writeIn(c.site)
	stage("install", func() { c.requireInstalled(v1) }, "init")
	c.eventually(func(t *assert.CollectT) { assert.NoError(t, c.createForeign(widget("theirs", 7))) })

	v2.writeIn(c.site)
	stage("upgrade", func() { c.requireInstalled(v2) }, "init")

	purge := chaosPurgeAtOnce
	if !purgeAtOnce {
		purge = "purge"
		stage("deinit", c.requireRemoved, "deinit", "--name", c.name, "--yes")
	}
	stage(purge, c.requirePurged, "deinit", "--name", c.name, "--yes", "--purge")
}

// disturb runs the installer through faults, and kills it at one of its writes, of which it has about length, or at a
// request soon after one. The start counts as write 0, and the release of the lock is the last chance.
func (c *chaosSite) disturb(random *rand.Rand, stage string, length int, args []string) *proxiedRun {
	length += length / 6 // those that meet a fault are sent again
	write, later, after := random.IntN(length+2), 0, random.IntN(2) == 0
	if write == 0 {
		later = random.IntN(3 * length) // preflight, and the taking of the lock
	} else if random.IntN(4) == 0 {
		later = 1 + random.IntN(3)
	}
	writes := 0
	p := c.proxied(args...).killAt(after, func(request faultproxy.Request) bool {
		if changesCluster(request) {
			writes++
		}
		if writes >= write {
			later--
		}
		return later < 0 || releasesLock(request)
	})
	// A value that is stored and then overwritten within the run would not show afterwards.
	p.proxy.After(func(request faultproxy.Request, code int) faultproxy.Fault {
		if writeTo("/namespaces/" + c.name + "/secrets")(request) {
			_ = c.noteGenerated() // the look after the run reports what keeps this one from working
		}
		return p.killIfStruck(request, code)
	})
	p.proxy.Seed(random.Uint64())
	p.proxy.SetRates(chaosRates)
	p.begin().wait()
	require.NoError(c.t, c.noteGenerated())

	struck := p.struck.Load()
	require.NotNil(c.t, struck, "the faults alone ended the %s, with code %d: %s", stage, p.code, p.run)
	require.LessOrEqual(c.t, p.code, 0, "the %s failed before its kill: %s", stage, p.run)
	c.t.Logf("%s: killed %s %s %s (request %d, write %d of about %d)",
		stage, map[bool]string{false: "before", true: "after"}[after && struck.IsWrite()], struck.Method, struck.Path, struck.N, write, length)
	return p
}

// chaosTally counts what really happened to the runs.
type chaosTally struct {
	mu           sync.Mutex
	runs, landed int
	kills        map[string]int
	counts       faultproxy.Counts
}

func (c *chaosTally) add(stage string, p *proxiedRun) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs++
	if p.code == -1 {
		c.landed++
		c.kills[stage]++
	}
	counts := p.proxy.Counts()
	c.counts.Requests += counts.Requests
	c.counts.TooManyRequests += counts.TooManyRequests
	c.counts.ServerError += counts.ServerError
	c.counts.DropBefore += counts.DropBefore
	c.counts.DropAfter += counts.DropAfter
}

func (c *chaosTally) report(t *testing.T) {
	t.Logf("%d kills landed in %d runs: %v", c.landed, c.runs, c.kills)
	t.Logf("%d faults in %d requests: %d of 429, %d of 500, %d connections dropped before the work and %d after it",
		c.counts.Faults(), c.counts.Requests, c.counts.TooManyRequests, c.counts.ServerError, c.counts.DropBefore, c.counts.DropAfter)
	assert.Positive(t, c.landed, "no kill landed")
	assert.Positive(t, c.counts.Faults(), "no fault was injected")
}
