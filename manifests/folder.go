package manifests

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/installer/internal/source"
)

const (
	isKustomization = "is a kustomization, not a manifest; name its folder under kustomize: in installer.yaml"
	isChart         = "is part of a Helm chart, not a manifest; name its folder under chart: in installer.yaml"
	isInstallation  = "describes an installation, and is not a manifest; give it alone to -f, " +
		"and keep manifests in a folder of their own"
)

// otherTools marks folders whose files are input to another tool, and would be wrong if applied as they are.
var otherTools = map[string]string{
	"kustomization.yaml": isKustomization,
	"kustomization.yml":  isKustomization,
	"Kustomization":      isKustomization,
	"Chart.yaml":         isChart,
}

func (r *Reader) readFolder(ctx context.Context, folder string) ([]Object, error) {
	found := listing{seen: map[string]bool{}}
	found.addFolder(folder)
	var overLimit atomic.Bool
	objects, err := source.Gather(found.files, func(path string) ([]Object, error) {
		if ctx.Err() != nil || overLimit.Load() {
			return nil, nil //nolint:nilerr // the reason is reported once, not for each file
		}
		objects, err := r.readFolderFile(path)
		if errors.Is(err, source.ErrLimit) {
			overLimit.Store(true)
		}
		return objects, err
	})
	if ctx.Err() != nil {
		return nil, source.FileError(folder, ctx.Err())
	}
	return objects, source.Join(append(found.problems, err)...)
}

func (r *Reader) readFolderFile(path string) ([]Object, error) {
	data, err := source.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, source.Position{File: path}.Errorf(
			"is empty, as after a failed write, and its objects would be pruned; delete it or put a comment in it")
	}
	return r.decode(path, data)
}

// listing collects the manifest files below a folder, by name and depth first.
type listing struct {
	files    []string
	problems []error
	seen     map[string]bool // real paths: links may form loops, or lead to one file twice
}

func (l *listing) addFolder(folder string) {
	entries, err := os.ReadDir(folder)
	resolved, resolveErr := realPath(folder)
	if err != nil || resolveErr != nil {
		l.problems = append(l.problems, source.FileError(folder, errors.Join(err, resolveErr)))
		return
	}
	if !l.isNew(resolved) || l.refuseOtherTool(folder, entries) {
		return
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.Type()&fs.ModeSymlink != 0:
			l.addLink(path)
		default:
			l.add(path, filepath.Join(resolved, entry.Name()), entry.Type())
		}
	}
}

func (l *listing) addLink(path string) {
	info, err := os.Stat(path)
	resolved, resolveErr := realPath(path)
	if err == nil && resolveErr == nil {
		l.add(path, resolved, info.Mode())
	} else if isManifestName(path) || filepath.Ext(path) == "" { // With no extension, it may have led to a folder.
		l.problems = append(l.problems, source.Position{File: path}.Errorf("is a link that leads nowhere"))
	}
}

func (l *listing) add(path, resolved string, mode fs.FileMode) {
	switch {
	case mode.IsDir():
		l.addFolder(path)
	case !isManifestName(path):
	case !mode.IsRegular(): // Opening a pipe would block.
		l.problems = append(l.problems, source.Position{File: path}.Errorf("is not a regular file"))
	case l.isNew(resolved):
		l.files = append(l.files, path)
	}
}

func (l *listing) isNew(resolved string) bool {
	seen := l.seen[resolved]
	l.seen[resolved] = true
	return !seen
}

func (l *listing) refuseOtherTool(folder string, entries []fs.DirEntry) bool {
	for _, entry := range entries {
		if problem, ok := otherTools[entry.Name()]; ok && !entry.IsDir() {
			l.problems = append(l.problems, source.Position{File: filepath.Join(folder, entry.Name())}.Errorf("%s", problem))
			return true
		}
	}
	return false
}

func isManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
