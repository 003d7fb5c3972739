package secrets_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/installer/internal/config"
	"example.com/installer/internal/secrets"
)

func TestTheSiteBeatsWhatIsStoredWhichBeatsANewValue(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newSite(t)
	password := func(length string) string {
		value, err := s.run("secrets: [{name: db, data: {p: {env: P, random: " + length + "}}}]").Lookup(config.SecretRef{Name: "db", Key: "p"})
		require.NoError(t, err)
		return value
	}
	first := password("32")
	assert.Regexp(t, `^[a-zA-Z0-9]{32}$`, first)
	assert.Equal(t, first, password("8"))
	s.env["P"] = ""
	assert.Equal(t, first, password("32"))
	s.env["P"] = "given"
	assert.Equal(t, "given", password("32"))
	delete(s.env, "P")
	assert.Equal(t, "given", password("32"))
}

func TestAMissingVariableOrFileIsAnErrorUnlessStoredOrLenient(t *testing.T) {
	t.Chdir(t.TempDir())
	const keys = "secrets: [{name: s, data: {e: {env: E},\n  f: {file: f}}}]"
	s := newSite(t)
	_, err := s.try(keys)
	require.ErrorContains(t, err, `installer.yaml:6: secret "s", key "e": the environment variable E is unset`)
	require.ErrorContains(t, err, `installer.yaml:7: secret "s", key "f": the file f is missing`)

	offline := newSite(t)
	offline.Lenient = true
	assert.Empty(t, offline.run(keys).Sensitive())
	assert.Equal(t, secrets.Placeholder, string(offline.data("s")["f"]))

	s.env["E"] = "e"
	s.write("f", []byte{0xff, 0, '\n'})
	s.run(keys)
	require.NoError(t, os.Remove("f"))
	s.run(keys)
	assert.Equal(t, []byte{0xff, 0, '\n'}, s.data("s")["f"])
	require.NoError(t, os.Mkdir("f", 0o700))
	_, err = s.try(keys)
	require.Error(t, err, "a read error is not absence")
}

func TestACycleIsShownOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := newSite(t).try(`certificates: [{name: c, ca: true, issuer: d}, {name: d, ca: true, issuer: c}],
  secrets: [{name: s, data: {a: {from: t/b}}}, {name: t, data: {b: {value: "${secrets.s.a}"}}}]`)
	require.EqualError(t, err, "installer.yaml:6: these are made from each other: c → d → c\n"+
		"installer.yaml:7: these are made from each other: s/a → t/b → s/a")
}

func TestAKubeconfigTrustsTheCAOfItsServer(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newSite(t)
	material := s.run(`certificates: [{name: servers, ca: true}, {name: clients, ca: true},
  {name: api, issuer: servers, services: [api]}, {name: admin, issuer: clients}],
  secrets: [{name: s, data: {k: {kubeconfig: {server: "https://api.ns.svc:6443", certificate: admin}}}}]`)
	rest, err := clientcmd.RESTConfigFromKubeConfig(s.data("s")["k"])
	require.NoError(t, err)
	assert.Equal(t, "https://api.ns.svc:6443", rest.Host)
	assert.Equal(t, s.data("servers")["tls.crt"], rest.CAData)
	assert.Equal(t, s.data("admin")["tls.key"], rest.KeyData)
	assert.Equal(t, []string{"admin", "api"}, named(material, "s").Uses)
}

func TestEverythingButCertificatesIsSensitive(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newSite(t)
	material := s.run(`certificates: [{name: c}], secrets: [{name: s, data: {crt: {from: c/ca.crt}, pin: {value: 0123}, none: {value: ""}}}]`)
	assert.ElementsMatch(t, []string{string(s.data("c")["tls.key"]), "0123"}, material.Sensitive())
}

func TestAKeyThatWeDropIsAChangeAndOneThatOthersSetIsNot(t *testing.T) {
	t.Chdir(t.TempDir())
	for manager, want := range map[string]bool{"installer": true, "operator": false} {
		const keys = "secrets: [{name: s, data: {a: {random: 8}}}]"
		s := newSite(t)
		before := named(s.run(keys), "s")
		fields := &metav1.FieldsV1{}
		require.NoError(t, fields.UnmarshalJSON([]byte(`{"f:data":{".":{},"f:extra":{}}}`)))
		s.data("s")["extra"] = []byte("x")
		s.Stored[id("s")].ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: fields}}
		after := named(s.run(keys), "s")
		assert.Equal(t, want, after.Changed)
		assert.Equal(t, want, after.Revision != before.Revision)
	}
}
