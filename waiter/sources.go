package waiter

import (
	"context"
	"sync"

	"example.com/installer/kubeclient"
)

// sources are what the gates of one call share: its watches and its turns at discovery.
type sources struct {
	client *kubeclient.Client
	launch func(*watcher) // runs it until the call ends

	mu      sync.Mutex
	mirrors map[scope]*mirror

	discovering sync.Mutex
	discoveries pace
}

func newSources(ctx context.Context, client *kubeclient.Client) *sources {
	return &sources{client: client, launch: func(w *watcher) { go w.run(ctx) }, mirrors: map[scope]*mirror{}}
}

func (s *sources) mirror(covered scope) *mirror {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.mirrors[covered] == nil {
		s.mirrors[covered] = newMirror(covered)
		s.launch(&watcher{client: s.client, mirror: s.mirrors[covered], version: covered.since})
	}
	return s.mirrors[covered]
}

// refresh replaces a catalog that lacks something, unless another gate has done so meanwhile.
// Discovery cannot be watched, so repeated refreshes are paced.
func (s *sources) refresh(ctx context.Context, lacking *kubeclient.Catalog) (*kubeclient.Catalog, error) {
	s.discovering.Lock()
	defer s.discovering.Unlock()
	if current, err := s.client.Discover(ctx); err != nil || current != lacking {
		return current, err
	}
	if err := s.discoveries.wait(ctx); err != nil {
		return nil, err
	}
	return s.client.Rediscover(ctx)
}

// discovered reports whether the client's catalog has something, after a refresh if need be.
// If it has not, the gate is judged again.
func (v *view) discovered(ctx context.Context, has func(*kubeclient.Catalog) bool) (bool, error) {
	catalog, err := v.sources.client.Discover(ctx)
	if err == nil && !has(catalog) {
		catalog, err = v.sources.refresh(ctx, catalog)
	}
	if err != nil {
		return false, err
	}
	found := has(catalog)
	if !found {
		v.againIn(0)
	}
	return found, nil
}
