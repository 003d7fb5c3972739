package waiter

import (
	"sync"
	"time"
)

// memo remembers answers, so that concurrent gates ask each question once. Errors are not remembered.
type memo[K comparable, V any] struct {
	maxAge  time.Duration // 0 means for ever
	entries sync.Map
}

type memoEntry[V any] struct {
	sync.Mutex
	value   V
	fetched time.Time
}

func (m *memo[K, V]) get(key K, fetch func() (V, error)) (V, error) {
	stored, _ := m.entries.LoadOrStore(key, &memoEntry[V]{})
	entry, _ := stored.(*memoEntry[V])
	entry.Lock()
	defer entry.Unlock()
	if entry.fetched.IsZero() || m.maxAge > 0 && time.Since(entry.fetched) > m.maxAge {
		value, err := fetch()
		if err != nil {
			return value, err
		}
		entry.value, entry.fetched = value, time.Now()
	}
	return entry.value, nil
}
