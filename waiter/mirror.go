package waiter

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// anyName subscribes to every object of a mirror.
const anyName = ""

// mirror holds the objects of a scope as a watch last showed them. The objects are shared: never change one.
type mirror struct {
	scope scope
	// started is closed once the mirror can be read: after its first list or its refusal, or at once for a replay.
	started chan struct{}
	start   func()

	mu      sync.Mutex
	objects map[string]*unstructured.Unstructured
	deleted map[types.UID]*unstructured.Unstructured // their last states
	listed  bool                                     // an object that is not in objects does not exist
	trouble error                                    // why the watch is down just now
	refusal error                                    // why it has given up
	readers map[string]map[*view]bool
}

func newMirror(s scope) *mirror {
	m := &mirror{
		scope:   s,
		started: make(chan struct{}),
		objects: map[string]*unstructured.Unstructured{},
		deleted: map[types.UID]*unstructured.Unstructured{},
		readers: map[string]map[*view]bool{},
	}
	m.start = sync.OnceFunc(func() { close(m.started) })
	if s.since != "" {
		m.start()
	}
	return m
}

func (m *mirror) subscribe(v *view, name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.readers[name] == nil {
		m.readers[name] = map[*view]bool{}
	}
	m.readers[name][v] = true
}

// sighting is the latest that is known of one object.
type sighting struct {
	object *unstructured.Unstructured
	gone   bool
	// missed is set if it went while nobody watched, so that object may not be its last state.
	missed bool
}

// latest follows an object by its UID, and never returns a state older than the given one.
func (m *mirror) latest(given *unstructured.Unstructured) sighting {
	m.mu.Lock()
	defer m.mu.Unlock()
	if last := m.deleted[given.GetUID()]; last != nil {
		return sighting{object: last, gone: true}
	}
	seen := m.objects[given.GetName()]
	if seen == nil || given.GetUID() != "" && seen.GetUID() != given.GetUID() {
		return sighting{object: given, gone: m.listed, missed: m.listed}
	}
	if isOlder(seen, given) {
		return sighting{object: given}
	}
	return sighting{object: seen}
}

func (m *mirror) all() []*unstructured.Unstructured {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := make([]*unstructured.Unstructured, 0, len(m.objects))
	for _, name := range slices.Sorted(maps.Keys(m.objects)) {
		all = append(all, m.objects[name])
	}
	return all
}

func (m *mirror) replace(list []*unstructured.Unstructured) {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.objects)
	for _, object := range list {
		if m.keeps(object) {
			m.objects[object.GetName()] = object
		}
	}
	m.listed, m.trouble = true, nil
	m.wakeAll()
}

func (m *mirror) observe(object *unstructured.Unstructured, deleted bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	name, keep := object.GetName(), m.keeps(object)
	if !keep && m.objects[name] == nil {
		return
	}
	delete(m.objects, name)
	if deleted {
		m.deleted[object.GetUID()] = object
	} else if keep {
		m.objects[name] = object
	}
	m.wake(name)
	m.wake(anyName)
}

func (m *mirror) keeps(object *unstructured.Unstructured) bool {
	return m.scope.filter == nil || m.scope.filter.keeps(object)
}

func (m *mirror) wake(name string) {
	for v := range m.readers[name] {
		v.wake()
	}
}

func (m *mirror) wakeAll() {
	m.start()
	for name := range m.readers {
		m.wake(name)
	}
}

func (m *mirror) setTrouble(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.trouble = err
}

func (m *mirror) lastTrouble() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.trouble
}

func (m *mirror) giveUp(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusal = err
	m.wakeAll()
}

func (m *mirror) refused() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.refusal
}
