package manifests

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"example.com/installer/internal/source"
)

const stdinName = "standard input"

// Reader reads objects from files, folders, URLs and standard input. The limits on input hold over all that one
// Reader reads. The zero value is ready, and safe for concurrent use.
type Reader struct {
	// Stdin is what the location "-" reads.
	Stdin io.Reader

	budget source.Budget
	cache  sync.Map // location to *reading
}

// reading is the outcome of reading one location.
type reading struct {
	sync.Mutex
	done    bool
	digest  func() string // nil unless the location gave a single stream
	objects []Object
	err     error
}

// Read returns the objects at a location: a file, a folder, an http(s) URL or "-". If sha256 is not empty, the
// content must have that hexadecimal digest. Finding no objects is an error.
//
// Each location is read once, and later calls return the same objects: Clone one before changing it.
func (r *Reader) Read(ctx context.Context, location, sha256 string) ([]Object, error) {
	entry, _ := r.cache.LoadOrStore(location, &reading{})
	result := entry.(*reading)
	result.Lock()
	defer result.Unlock()
	if !result.done {
		r.load(ctx, location, result)
		// Standard input cannot be read again; anything else that was interrupted can.
		result.done = result.err == nil || ctx.Err() == nil || location == "-"
	}
	if err := result.check(source.Position{File: displayName(location)}, sha256); err != nil {
		return nil, err
	}
	return slices.Clone(result.objects), nil
}

func (r *Reader) load(ctx context.Context, location string, into *reading) {
	if isFolder(location) {
		into.objects, into.err = r.readFolder(ctx, location)
		return
	}
	data, err := r.content(ctx, location)
	if into.err = err; err != nil {
		return
	}
	into.digest = func() string {
		sum := sha256.Sum256(data)
		return hex.EncodeToString(sum[:])
	}
	into.objects, into.err = r.decode(displayName(location), data)
}

// check reports a wrong digest first, since it explains any other problem.
func (r *reading) check(at source.Position, digest string) error {
	switch {
	case digest != "" && r.digest != nil && !strings.EqualFold(strings.TrimPrefix(digest, "sha256:"), r.digest()):
		return at.Errorf("has sha256 %s, not the expected %s", r.digest(), digest)
	case r.err != nil:
		return r.err
	case digest != "" && r.digest == nil:
		return at.Errorf("is a folder, which has no sha256")
	case len(r.objects) == 0:
		return at.Errorf("holds no objects")
	}
	return nil
}

func (r *Reader) content(ctx context.Context, location string) ([]byte, error) {
	switch {
	case location == "-":
		return r.readStdin(ctx)
	case isURL(location):
		return download(ctx, location)
	}
	return source.ReadFile(location)
}

// readStdin gives up when ctx ends, so that Ctrl-C works while a terminal or a pipe stays silent.
func (r *Reader) readStdin(ctx context.Context) ([]byte, error) {
	if r.Stdin == nil {
		return nil, source.Position{File: stdinName}.Errorf("is not available here")
	}
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = source.ReadAll(stdinName, r.Stdin, 0)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, source.FileError(stdinName, ctx.Err())
	}
}

func isFolder(location string) bool {
	info, err := os.Stat(location)
	return location != "-" && err == nil && info.IsDir()
}

func displayName(location string) string {
	switch {
	case location == "-":
		return stdinName
	case isURL(location):
		return withoutCredentials(location)
	}
	return location
}
