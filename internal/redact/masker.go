// Package redact keeps secret values out of text that is shown to people.
package redact

import "sync"

// Masker replaces the values it was given with "***". The zero value is ready, and safe for concurrent use.
type Masker struct {
	mu      sync.Mutex
	values  map[string]bool
	public  map[string]bool
	pending []string // values whose forms are not in the index yet
	index   index
}

// Add makes the values secret. Their forms are worked out by the next Mask.
func (m *Masker) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[string]bool{}
	}
	for _, value := range values {
		if !m.values[value] {
			m.values[value] = true
			m.pending = append(m.pending, value)
		}
	}
}

// Allow names words that are public anyway, such as object names. A secret that equals one is left
// readable, whichever came first: masking it would garble the output and give the secret away.
// Its encoded forms stay masked.
func (m *Masker) Allow(public ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.public == nil {
		m.public = map[string]bool{}
	}
	for _, word := range public {
		m.public[word] = true
		m.index.remove(word)
	}
}

// Mask returns text with every secret replaced, plain or encoded. Secrets that overlap become one mask.
func (m *Masker) Mask(text string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.indexPending()
	return m.index.replace(text, "***")
}

func (m *Masker) indexPending() {
	for _, value := range m.pending {
		for _, form := range forms(value) {
			if !m.public[form] {
				m.index.add(form)
			}
		}
	}
	m.pending = nil
}
