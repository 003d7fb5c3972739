package faultproxy

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"net/url"
)

// Request is what a hook sees.
type Request struct {
	N      int // counts from 1, over the proxy's life
	Method string
	Path   string
	Query  url.Values
}

// IsWrite tells whether the method is not one that reads, dry runs in the query aside.
func (r Request) IsWrite() bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead && !r.Query.Has("dryRun")
}

// Counts say what has happened so far.
type Counts struct {
	Requests, Writes                                    int
	TooManyRequests, ServerError, DropBefore, DropAfter int
}

// Faults is the number of faults of all kinds.
func (c Counts) Faults() int {
	return c.TooManyRequests + c.ServerError + c.DropBefore + c.DropAfter
}

// Seed starts the random sequence anew. One seed and one set of rates give the
// same faults by order of arrival; which of several parallel requests is first may vary.
func (p *Proxy) Seed(seed uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.random = rand.New(rand.NewPCG(seed, 0))
}

// SetRates sets the rates of random faults. Rates{} ends them.
func (p *Proxy) SetRates(rates Rates) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rates = rates
}

// Before sets, or with nil removes, a hook that each request waits for before it
// is forwarded. A fault that it returns replaces the random one. Hooks run in parallel.
func (p *Proxy) Before(hook func(Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.before = hook
}

// After sets, or with nil removes, a hook that runs when the server has answered
// and the client does not know yet. A fault that it returns replaces the answer.
func (p *Proxy) After(hook func(request Request, code int) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.after = hook
}

// Counts returns the current counts.
func (p *Proxy) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts
}

// admit numbers a request and chooses its fault.
func (p *Proxy) admit(r *http.Request) (Request, Fault) {
	p.mu.Lock()
	p.counts.Requests++
	request := Request{N: p.counts.Requests, Method: r.Method, Path: r.URL.Path, Query: r.URL.Query()}
	if request.IsWrite() {
		p.counts.Writes++
	}
	fault, hook := p.rates.pick(p.random.Float64()), p.before
	p.mu.Unlock()
	if hook == nil {
		return request, fault
	}
	return request, cmp.Or(hook(request), fault)
}

// answered chooses the fault for a request that the server has answered.
func (p *Proxy) answered(request Request, code int, planned Fault) Fault {
	p.mu.Lock()
	hook := p.after
	p.mu.Unlock()
	if hook == nil {
		return planned
	}
	return cmp.Or(hook(request, code), planned)
}

func (p *Proxy) count(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch fault {
	case TooManyRequests:
		p.counts.TooManyRequests++
	case ServerError:
		p.counts.ServerError++
	case DropBefore:
		p.counts.DropBefore++
	case DropAfter:
		p.counts.DropAfter++
	}
}
