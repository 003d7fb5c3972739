package source_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/internal/source"
)

func TestReadFileSaysWhatIsWrongWithAPath(t *testing.T) {
	folder := t.TempDir()
	_, err := source.ReadFile(folder)
	assert.EqualError(t, err, folder+": is a folder, not a file")

	path := filepath.Join(folder, "f.yaml")
	_, err = source.ReadFile(path)
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Equal(t, 1, strings.Count(err.Error(), path))

	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, source.MaxBytes+1))
	_, err = source.ReadFile(path)
	assert.ErrorIs(t, err, source.ErrLimit)
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestAnEndlessStreamIsRefused(t *testing.T) {
	_, err := source.ReadAll("pipe", endless{}, 0)
	assert.ErrorIs(t, err, source.ErrLimit)
}

func TestJoinShowsTheFirstProblemsAndCountsTheRest(t *testing.T) {
	var err error
	for line := 1; line <= 50; line++ {
		err = source.Join(err, nil, source.Position{File: "f", Line: line}.Errorf("bad"))
	}
	lines := strings.Split(err.Error(), "\n")
	assert.Equal(t, []string{"f:20: bad", "and 30 more problems"}, lines[19:])
	assert.NoError(t, source.Join(nil, nil))
}

func TestNearestSuggestsOnlyWhatIsNear(t *testing.T) {
	known := []string{"replicas", "name", "image", "imagePullPolicy", "env"}
	for word, want := range map[string]string{
		"replica": "replicas", "nmae": "name", "IMAGE": "image", "imagepullpolcy": "imagePullPolicy",
		"volumes": "", "x": "", "": "",
	} {
		assert.Equal(t, want, source.Nearest(word, known), word)
	}
}
