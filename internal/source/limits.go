package source

import (
	"errors"
	"sync/atomic"
)

// The limits on input. They lie far above real use, and are there so that a wrong or hostile file is refused
// before it fills the memory.
const (
	// MaxBytes limits the size of the input.
	MaxBytes = 64 << 20
	// MaxObjects limits the number of documents, and of the objects in them.
	MaxObjects = 100_000
	// MaxDepth limits how deep mappings and lists nest, through aliases too.
	MaxDepth = 500
	// MaxAliasBytes limits what aliases expand to. A value counts as its length plus 32 bytes.
	MaxAliasBytes = 32 << 20
)

// ErrLimit is in the chain of every error that refuses input for passing a limit.
var ErrLimit = errors.New("over the limit")

// Budget holds the limits over several files. The zero value is ready, and safe for concurrent use.
type Budget struct {
	bytes, documents, objects, aliased atomic.Int64
}

// SpendBytes counts input that was read.
func (b *Budget) SpendBytes(at Position, count int) error {
	if b.bytes.Add(int64(count)) > MaxBytes {
		return tooLarge(at)
	}
	return nil
}

// SpendObjects counts objects that were found.
func (b *Budget) SpendObjects(at Position, count int) error {
	if b.objects.Add(int64(count)) > MaxObjects {
		return at.Errorf("the input is %w of %d objects", ErrLimit, MaxObjects)
	}
	return nil
}

func (b *Budget) spendDocuments(at Position, count int) error {
	if b.documents.Add(int64(count)) > MaxObjects {
		return at.Errorf("the input is %w of %d documents", ErrLimit, MaxObjects)
	}
	return nil
}

func (b *Budget) spendAliased(at Position, count int) error {
	if b.aliased.Add(int64(count)) > MaxAliasBytes {
		return at.Errorf("what the aliases expand to is %w of %d MiB", ErrLimit, MaxAliasBytes>>20)
	}
	return nil
}

func tooLarge(at Position) error {
	return at.Errorf("the input is %w of %d MiB", ErrLimit, MaxBytes>>20)
}

func tooDeep(at Position) error {
	return at.Errorf("the nesting is %w of %d levels", ErrLimit, MaxDepth)
}
