package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"example.com/installer/internal/source"
)

const (
	sample = "testdata/installer.yaml"
	header = "apiVersion: installer/v1\nkind: Installation\nname: demo\n"
)

func resolve(text string, s Settings) (*Installation, error) {
	f, err := load("installer.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return f.Resolve(s)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func utf16(t *testing.T, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestEveryKeyOfTheSampleIsRead(t *testing.T) {
	f, err := Load(sample)
	require.NoError(t, err)
	got, err := f.Resolve(Settings{})
	require.NoError(t, err)
	at := func(line int) source.Position { return source.Position{File: sample, Line: line} }

	assert.Equal(t, "platform", f.Name())
	assert.Equal(t, "1.10", got.Version)
	assert.Equal(t, Requires{Kubernetes: ">=1.30", UpgradeFrom: ">=1.2", At: at(5)}, got.Requires)
	assert.Equal(t, "registry.example/api:1.10", got.Images.Replace[0].With)
	assert.Equal(t, Component{
		Name: "ingress", Enabled: true, Namespace: "platform-edge", At: at(16),
		Manifests: []Manifest{{Location: filepath.Join("testdata", "ingress"), At: at(19)}},
		Wait: []Wait{
			{Pods: "app=worker", Count: 2, Namespace: "platform-edge", At: at(21)},
			{Object: "apiservice/v1beta1.metrics.k8s.io", Timeout: 30 * time.Second, Namespace: "platform-edge", At: at(22)},
		},
	}, got.Components[0])

	core := got.Components[1]
	assert.Equal(t, "https://example.com/operator.yaml", core.Manifests[1].Location)
	assert.Equal(t, Certificate{
		Name: "hook.tls", Namespace: "platform", Issuer: "root-ca", Services: []string{"hook"},
		DNSNames: []string{"a.example", "*.b.example"}, Duration: 8760 * time.Hour, RenewBefore: 720 * time.Hour, At: at(32),
	}, core.Certificates[1])
	assert.Equal(t, map[string]string{"version": "1.10"}, core.Secrets[0].Labels)
	assert.Equal(t, SecretValue{File: filepath.Join("testdata", "licence.txt"), At: at(40)}, core.Secrets[0].Data["licence"])
	assert.Equal(t, Override{
		Match: Match{Group: new(""), Kind: "ConfigMap"}, Keep: new(false), Ignore: []string{"/data/cacheSize"}, At: at(45),
	}, core.Overrides[0])
	assert.Equal(t, []SecretRef{{"hook.tls", "ca.crt"}}, core.Overrides[1].Patch.Secrets())
}

func TestFilesAsEditorsSaveThemReadAlike(t *testing.T) {
	data, err := os.ReadFile(sample)
	require.NoError(t, err)
	want, err := resolve(string(data), Settings{})
	require.NoError(t, err)
	crlf := strings.ReplaceAll(string(data), "\n", "\r\n")
	for name, text := range map[string]string{
		"CRLF": crlf, "BOM": "\ufeff" + crlf, "UTF-16": utf16(t, crlf), "empty document": string(data) + "---\n# end\n",
	} {
		got, err := resolve(text, Settings{})
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestAnchorsAndMergeKeysAreExpanded(t *testing.T) {
	got, err := resolve(header+"components:\n- &a {name: a, timeout: 1m, manifests: [x]}\n- {<<: *a, name: b}", Settings{})
	require.NoError(t, err)
	assert.Equal(t, "b", got.Components[1].Name)
	assert.Equal(t, time.Minute, got.Components[1].Timeout)
}

func TestTheFlagBeatsTheFileWhichBeatsTheDefaultNamespace(t *testing.T) {
	for _, c := range []struct{ flag, file, fallback, want string }{
		{"flag", "file", "context", "flag"}, {"", "file", "context", "file"}, {"", "", "context", "context"}, {"", "", "", "default"},
	} {
		got, err := resolve(header+"namespace: '"+c.file+"'\ncomponents: [{name: a, manifests: [x]}]",
			Settings{Namespace: c.flag, DefaultNamespace: c.fallback})
		require.NoError(t, err)
		assert.Equal(t, c.want, got.Components[0].Namespace)
	}
}

func TestResolvingLeavesNoTraceInTheFile(t *testing.T) {
	f, err := Load(sample)
	require.NoError(t, err)
	require.NoError(t, f.Rename("other"))
	first, err := f.Resolve(Settings{Values: map[string]any{"ingress": false}})
	require.NoError(t, err)
	first.Values["hosts"].([]any)[0] = "changed"
	second, err := f.Resolve(Settings{})
	require.NoError(t, err)

	assert.False(t, first.Components[0].Enabled)
	assert.True(t, second.Components[0].Enabled)
	assert.Equal(t, "other", second.Name)
	assert.Equal(t, []any{"a.example", "*.b.example"}, second.Values["hosts"])
}

func TestPlainManifestsAreOneComponentNamedAsTheInstallation(t *testing.T) {
	f, err := Plain("app", []string{"a.yaml", "-"})
	require.NoError(t, err)
	got, err := f.Resolve(Settings{Namespace: "ns"})
	require.NoError(t, err)
	assert.Equal(t, []Component{{Name: "app", Enabled: true, Namespace: "ns", Manifests: []Manifest{{Location: "a.yaml"}, {Location: "-"}}}}, got.Components)

	_, err = f.Resolve(Settings{Values: map[string]any{"a": "b"}})
	require.ErrorContains(t, err, "take no values")
	_, err = f.Resolve(Settings{Namespace: "Bad"})
	require.ErrorContains(t, err, `namespace: "Bad"`)
	_, err = Plain("", []string{"a.yaml"})
	require.ErrorContains(t, err, "need --name")
	require.ErrorContains(t, f.Rename("My_App"), `--name: "My_App"`)
}

func TestLocateTellsInstallerFilesFromManifests(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "folder/installer.yml", "")
	write(t, "both/installer.yml", "")
	write(t, "both/installer.yaml", "")
	write(t, "plain/embedded.yaml", "apiVersion: v1\nkind: ConfigMap\ndata:\n  file: |\n    apiVersion: installer/v1\n")
	write(t, "second.yaml", "apiVersion: v1\nkind: ConfigMap\n---\n"+header)
	write(t, "prod.yaml", "# ours\n---\n"+header)
	write(t, "wide.yaml", utf16(t, header))
	write(t, "broken.yaml", header+"components: [")
	write(t, "prod.json", `{"kind": "Installation", "apiVersion": "installer/v1"}`)
	for path, want := range map[string]string{
		"folder": filepath.Join("folder", "installer.yml"), "both/installer.yaml": "both/installer.yaml",
		"prod.yaml": "prod.yaml", "wide.yaml": "wide.yaml", "broken.yaml": "broken.yaml", "prod.json": "prod.json",
		"plain": "", "plain/embedded.yaml": "", "second.yaml": "", "-": "", "https://example.com/installer.yaml": "",
	} {
		file, ok, err := Locate(path)
		require.NoError(t, err, path)
		assert.Equal(t, want, file, path)
		assert.Equal(t, want != "", ok, path)
	}
	_, _, err := Locate("both")
	require.ErrorContains(t, err, "holds both")
	_, _, err = Locate("absent")
	require.ErrorIs(t, err, os.ErrNotExist)
}

func FuzzLoad(f *testing.F) {
	data, err := os.ReadFile(sample)
	require.NoError(f, err)
	f.Add(string(data))
	for _, c := range componentProblems {
		f.Add(header + "components:\n- {name: a, " + c.keys + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := resolve(text, Settings{})
		if err != nil {
			var located *source.Error
			require.ErrorAs(t, err, &located)
			require.Equal(t, "installer.yaml", located.Position.File)
			return
		}
		require.NoError(t, CheckName(got.Name))
		require.NoError(t, CheckName(got.Namespace))
		for _, c := range got.Components {
			for _, override := range c.Overrides {
				require.NotContains(t, override.Patch.Secrets(), SecretRef{})
			}
		}
	})
}
