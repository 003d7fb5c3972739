package config

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/installer/internal/source"
)

// Locate returns the installer file that -f PATH means. If ok is false, the path is plain manifests.
// A path that does not exist is an error. A pipe is never read, since it can be read only once.
func Locate(path string) (file string, ok bool, err error) {
	if path == "-" || strings.Contains(path, "://") {
		return "", false, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", false, source.FileError(path, err)
	case info.IsDir():
		return locateIn(path)
	case hasInstallerName(path), info.Mode().IsRegular() && declaresInstaller(path):
		return path, true, nil
	}
	return "", false, nil
}

func locateIn(dir string) (file string, ok bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", false, source.FileError(dir, err)
	}
	for _, entry := range entries {
		if entry.IsDir() || !hasInstallerName(entry.Name()) {
			continue
		}
		if file != "" {
			return "", false, source.Position{File: dir}.Errorf("holds both %s and %s: name one with -f", filepath.Base(file), entry.Name())
		}
		file = filepath.Join(dir, entry.Name())
	}
	return file, file != "", nil
}

func hasInstallerName(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return name == "installer.yaml" || name == "installer.yml"
}

var installerVersion = regexp.MustCompile(`(?m)(^)?["']?apiVersion["']?\s*:\s*["']?installer/`)

// declaresInstaller parses only a file that looks like ours, since manifests can be large.
// A file that cannot be read is left to the reader of manifests to report.
func declaresInstaller(path string) bool {
	match := installerVersion.FindSubmatchIndex(head(path))
	if match == nil {
		return false
	}
	data, err := source.ReadFile(path)
	if err != nil {
		return false
	}
	roots, _, err := parse(path, data)
	if err != nil || len(roots) == 0 {
		const lineStart = 2 // the group that matches only if the key is not indented
		return match[lineStart] >= 0
	}
	version := roots[0].get("apiVersion")
	return version != nil && strings.HasPrefix(version.text, "installer/")
}

func head(path string) []byte {
	const size = 256 << 10
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	text, _ := io.ReadAll(transform.NewReader(io.LimitReader(file, size), unicode.BOMOverride(transform.Nop)))
	return text
}
