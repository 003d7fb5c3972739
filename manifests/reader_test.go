package manifests_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/internal/source"
	"example.com/installer/manifests"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func read(t testing.TB, text string) ([]manifests.Object, error) {
	t.Helper()
	return (&manifests.Reader{Stdin: strings.NewReader(text)}).Read(t.Context(), "-", "")
}

func one(t testing.TB, text string) manifests.Object {
	t.Helper()
	objects, err := read(t, text)
	require.NoError(t, err)
	require.Len(t, objects, 1)
	return objects[0]
}

// fields parses text with none of the reader's changes.
func fields(t testing.TB, text string) map[string]any {
	t.Helper()
	roots, err := source.Documents("expected", []byte(text))
	require.NoError(t, err)
	value, err := source.Value("expected", roots[0])
	require.NoError(t, err)
	return value.(map[string]any)
}

func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return root
}

func names(objects []manifests.Object) string {
	all := make([]string, len(objects))
	for i, object := range objects {
		all[i] = object.GetName()
	}
	return strings.Join(all, " ")
}

func TestAFolderIsReadInOrderAndEachFileOnce(t *testing.T) {
	root := folder(t, map[string]string{
		"a.YAML": configMap("a"), "b/c.yml": configMap("c"), "e.yaml": "# nothing yet\n",
		"d.json":    `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "d"}}`,
		"README.md": "a: [", ".hidden.yaml": "a: [", ".git/x.yaml": "a: [", "a.yaml~": "a: [",
	})
	require.NoError(t, os.Symlink(root, filepath.Join(root, "b", "loop")))
	require.NoError(t, os.Symlink("a.YAML", filepath.Join(root, "same.yaml")))
	require.NoError(t, os.Symlink(folder(t, map[string]string{"z.yaml": configMap("z")}), filepath.Join(root, "z")))

	objects, err := new(manifests.Reader).Read(t.Context(), root, "")
	require.NoError(t, err)
	assert.Equal(t, "a c d z", names(objects))
	assert.Equal(t, source.Position{File: filepath.Join(root, "b", "c.yml"), Line: 1}, objects[1].Source)
}

func TestAllProblemsOfAFolderAreReportedTogether(t *testing.T) {
	root := folder(t, map[string]string{
		"good.yaml": configMap("a"), "empty.yaml": "", "broken.yaml": "a: [\n---\nb: 1\n",
		"installer.yaml": "name: x", "k/kustomization.yaml": "resources: []", "c/Chart.yaml": "name: x",
	})
	require.NoError(t, os.Symlink("gone", filepath.Join(root, "link")))

	objects, err := new(manifests.Reader).Read(t.Context(), root, "")
	assert.Nil(t, objects)
	for _, want := range []string{
		"empty.yaml: is empty", "broken.yaml:1: invalid YAML", "broken.yaml:3: is not a Kubernetes object",
		"installer.yaml:1: describes an installation", "kustomization.yaml: is a kustomization",
		"Chart.yaml: is part of a Helm chart", "link: is a link that leads nowhere",
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestASourceWithNoObjectsIsAnError(t *testing.T) {
	for _, text := range []string{"", "# c\n---\n", "{apiVersion: v1, kind: List, items: []}"} {
		_, err := read(t, text)
		assert.EqualError(t, err, "standard input: holds no objects")
	}
	_, err := new(manifests.Reader).Read(t.Context(), t.TempDir(), "")
	assert.ErrorContains(t, err, "holds no objects")
}

func TestStandardInputCanBeReadTwice(t *testing.T) {
	reader := manifests.Reader{Stdin: strings.NewReader(configMap("a"))}
	for range 2 {
		objects, err := reader.Read(t.Context(), "-", "")
		require.NoError(t, err)
		assert.Equal(t, "a", names(objects))
	}
}

func TestASilentPipeDoesNotOutlastTheContext(t *testing.T) {
	pipe, writer := io.Pipe()
	t.Cleanup(func() { _ = writer.Close() })
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := (&manifests.Reader{Stdin: pipe}).Read(ctx, "-", "")
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAURLIsFetchedOnceAndItsDigestCheckedEveryTime(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(w, configMap("a"))
	}))
	defer server.Close()
	var reader manifests.Reader
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(configMap("a"))))

	objects, err := reader.Read(t.Context(), server.URL, strings.ToUpper(digest))
	require.NoError(t, err)
	assert.Equal(t, "a", names(objects))
	_, err = reader.Read(t.Context(), server.URL, "00")
	assert.ErrorContains(t, err, "has sha256 "+digest+", not the expected 00")
	assert.EqualValues(t, 1, requests.Load())
}

func TestAFailedDownloadSaysWhyAndShowsNoCredentials(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "\n<!DOCTYPE html>") })
	mux.HandleFunc("/loop", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.RequestURI, http.StatusFound) })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "99999999999") })
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "999")
		_, _ = io.WriteString(w, configMap("a"))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	for path, want := range map[string]string{
		"/absent": "404", "/page": "web page", "/loop": "too many redirects", "/huge": "over the limit", "/cut": "unexpected EOF",
	} {
		address := "http://me:hunter2@" + server.Listener.Addr().String() + path + "?token=hunter2"
		_, err := new(manifests.Reader).Read(t.Context(), address, "")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTheLimitsHoldOverAllThatAReaderReads(t *testing.T) {
	half := configMap("a") + "---\n#" + strings.Repeat("x", source.MaxBytes/2)
	root := folder(t, map[string]string{"a.yaml": half, "b.yaml": half})
	var reader manifests.Reader
	_, err := reader.Read(t.Context(), filepath.Join(root, "a.yaml"), "")
	require.NoError(t, err)
	_, err = reader.Read(t.Context(), filepath.Join(root, "b.yaml"), "")
	assert.ErrorIs(t, err, source.ErrLimit)
}

func TestTheItemsOfAListCountAsObjects(t *testing.T) {
	_, err := read(t, "apiVersion: v1\nkind: PodList\nitems:\n"+strings.Repeat("- metadata: {name: a}\n", source.MaxObjects+1))
	assert.ErrorIs(t, err, source.ErrLimit)
}

func BenchmarkRead(b *testing.B) {
	files := map[string]string{}
	var stream strings.Builder
	for i := range 2000 {
		text := configMap(fmt.Sprint("c", i)) + "  labels: {app: web}\ndata:\n  key: value\n"
		files[fmt.Sprint(i, ".yaml")] = text
		stream.WriteString(text + "---\n")
	}
	for name, root := range map[string]string{
		"2000 files": folder(b, files), "2000 documents": folder(b, map[string]string{"all.yaml": stream.String()}),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := new(manifests.Reader).Read(b.Context(), root, "")
				require.NoError(b, err)
			}
		})
	}
}
