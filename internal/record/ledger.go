package record

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/installer/internal/fields"
	"example.com/installer/manifests"
)

// Ledger is a record while a run changes it. It is safe for concurrent use.
type Ledger struct {
	saving sync.Mutex // guards store and saved
	store  *Store
	saved  string // the digest of what the store holds

	mu      sync.Mutex
	record  Record
	entries map[manifests.ID]Entry
}

// NewLedger starts from the record that the store holds; a record with no state is not stored yet.
func NewLedger(store *Store, record *Record) *Ledger {
	ledger := &Ledger{store: store, record: *record, entries: record.Entries()}
	if record.State != "" {
		ledger.saved = fields.Digest(record)
	}
	return ledger
}

// Edit changes the record apart from its objects.
func (l *Ledger) Edit(change func(*Record)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.record)
}

// Put adds or replaces an entry.
func (l *Ledger) Put(entry Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[entry.ID] = entry
}

// Amend changes an entry, if there is one.
func (l *Ledger) Amend(id manifests.ID, change func(*Entry)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if entry, ok := l.entries[id]; ok {
		change(&entry)
		l.entries[id] = entry
	}
}

// Forget drops an entry.
func (l *Ledger) Forget(id manifests.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.entries, id)
}

// Snapshot returns the record as it stands.
func (l *Ledger) Snapshot() *Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	record := l.record
	record.Components = slices.Clone(record.Components)
	record.SetEntries(l.entries)
	return &record
}

// Save stores the record, unless the store has it already.
func (l *Ledger) Save(ctx context.Context) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	record := l.Snapshot()
	digest := fields.Digest(record)
	if digest == l.saved {
		return l.store.tidy(ctx)
	}
	record.Updated = time.Now().UTC().Truncate(time.Second)
	l.saved = "" // a save that fails may still arrive
	if err := l.store.Save(ctx, record); err != nil {
		return err
	}
	l.saved = digest
	return nil
}

// Delete removes the record from the store.
func (l *Ledger) Delete(ctx context.Context) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	return l.store.Delete(ctx)
}
