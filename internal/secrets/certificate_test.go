package secrets_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
)

const basic = `certificates: [{name: leaf, issuer: root, services: [hook], renewBefore: 240h}, {name: root, ca: true}],
  secrets: [{name: copy, data: {crt: {from: leaf/tls.crt}}}]`

func TestAtAnyTimeChainsVerifyKeysStayAndASecondRunChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	life := rapid.SampledFrom([]string{"", ", duration: 90s", ", duration: 48h", ", duration: 2000h, renewBefore: 1999h", ", renewBefore: 720h"})
	pause := rapid.SampledFrom([]time.Duration{0, time.Minute, -day, 40 * time.Hour, 300 * day, 4000 * day})
	rapid.Check(t, func(t *rapid.T) {
		s, keys := newSite(t), map[string][]byte{}
		algorithm := rapid.SampledFrom([]string{"ecdsa-p256", "ed25519"}).Draw(t, "algorithm")
		for range 4 {
			s.Now = s.Now.Add(pause.Draw(t, "pause"))
			text := fmt.Sprintf(`certificates: [{name: leaf, issuer: %s, organizations: [z, a], ipAddresses: ["::1", 10.0.0.1]%s},
  {name: middle, ca: true, issuer: root%s}, {name: root, ca: true, key: %s%s}],
  secrets: [{name: s, data: {p: {random: 9}, k: {privateKey: ed25519}, u: {value: "x${secrets.s.p}"},
    c: {kubeconfig: {server: "https://h", certificate: leaf}}}}]`,
				rapid.SampledFrom([]string{"root", "middle", `""`}).Draw(t, "issuer"),
				life.Draw(t, "leaf"), life.Draw(t, "middle"), algorithm, life.Draw(t, "root"))
			first, second := s.run(text), s.run(text)
			for i, secret := range second.Secrets {
				require.Equal(t, first.Secrets[i].Secret, secret.Secret)
				require.False(t, secret.Changed)
				require.Empty(t, secret.Note)
			}
			for _, name := range []string{"leaf", "middle", "root"} {
				s.verify(name)
				if keys[name] == nil {
					keys[name] = s.data(name)["tls.key"]
				}
				require.Equal(t, keys[name], s.data(name)["tls.key"])
			}
		}
	})
}

func TestALeafIsReissuedForAReasonAndItsCopyFollows(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		note, extra string
		change      func(*site)
		newKey      bool
	}{
		{note: "expires in 9 days", change: func(s *site) { s.Now = s.Now.Add(356 * day) }},
		{note: "its names changed", extra: "dnsNames: [a.example],"},
		{note: "its subject changed", extra: "organizations: [x],"},
		{note: "its usages changed", extra: "usages: [server],"},
		{note: "its duration changed", extra: "duration: 1000h,"},
		{note: "its key algorithm changed", extra: "key: ed25519,", newKey: true},
		{note: "its issuer changed", change: func(s *site) { delete(s.Stored, id("root")) }},
		{note: "it was unreadable", change: func(s *site) { s.data("leaf")["tls.crt"] = []byte("x") }},
	} {
		s := newSite(t)
		before := s.run(basic)
		if c.change != nil {
			c.change(s)
		}
		after := s.run(strings.Replace(basic, "services:", c.extra+" services:", 1))
		old, leaf := named(before, "leaf"), named(after, "leaf")

		assert.Equal(t, "renewed: "+c.note, leaf.Note)
		assert.Equal(t, c.newKey, !bytes.Equal(old.Data["tls.key"], leaf.Data["tls.key"]), c.note)
		assert.NotEqual(t, old.Revision, leaf.Revision)
		assert.Equal(t, leaf.Data["tls.crt"], s.data("copy")["crt"])
		assert.True(t, named(after, "copy").Changed)
		s.verify("leaf")
	}
}

func TestAStoredCAIsNeverReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newSite(t)
	s.run(basic)
	other := s.newCA("root", nil, nil)
	s.write("ca.crt", other.Chain.PEM())
	s.write("ca.key", other.Key.PEM)
	for keys, want := range map[string]string{
		"ca: true, key: ed25519":            "has an ecdsa-p256 key",
		"ca: true, commonName: other":       "has the commonName",
		"ca: true, organizations: [x]":      "has the organizations",
		"ca: false":                         "holds a CA",
		"certFile: ca.crt, keyFile: ca.key": "has another key",
	} {
		_, err := s.try("certificates: [{name: root, " + keys + "}]")
		require.ErrorContains(t, err, want)
	}
	s.data("root")["tls.key"] = []byte("hunter2")
	_, err := s.try(basic)
	require.EqualError(t, err, `installer.yaml:6: certificate "root": Secret ns/root: found no unencrypted RSA, ECDSA or Ed25519 `+
		`private key in PEM form; restore it, or delete it to start over with a new CA`)
}

func TestAnAdoptedCAIsUsedAsItIs(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newSite(t)
	ca := s.newCA("made elsewhere", nil, nil)
	s.Stored[id("root")] = &corev1.Secret{Data: map[string][]byte{"tls.crt": ca.Chain.PEM(), "tls.key": ca.Key.PEM}}
	material := s.run(basic)
	assert.Equal(t, ca.Chain.PEM(), material.CABundle("leaf"))
	assert.Equal(t, ca.Chain.NotAfter(), s.verify("leaf").NotAfter)
}

func TestASuppliedCAOutlastsItsFilesAndIsRenewedOnlyByThem(t *testing.T) {
	t.Chdir(t.TempDir())
	const keys = `certificates: [{name: corp, certFile: ca.crt, keyFile: ca.key}, {name: leaf, issuer: corp}]`
	s := newSite(t)
	_, err := s.try(keys)
	require.ErrorIs(t, err, os.ErrNotExist)

	root := s.newCA("root", nil, nil)
	ca := s.newCA("corp", nil, root)
	s.write("ca.crt", append(ca.Chain.PEM(), ca.Chain.RootPEM()...))
	s.write("ca.key", ca.Key.PEM)
	assert.Equal(t, root.Chain.PEM(), s.run(keys).CABundle("leaf"))
	require.NoError(t, os.Remove("ca.key"))
	for _, secret := range s.run(keys).Secrets {
		assert.False(t, secret.Changed)
	}

	s.Now = s.Now.Add(290 * day)
	assert.Contains(t, named(s.run(keys), "corp").Note, "expires in 10 days")
	s.Now = s.Now.Add(20 * day)
	_, err = s.try(keys)
	require.ErrorContains(t, err, "expired on")
	s.write("ca.crt", s.newCA("corp", ca.Key, nil).Chain.PEM())
	s.write("ca.key", ca.Key.PEM)
	s.run(keys)
	s.verify("leaf")
}

func TestOnlyAServerCertificateThatNamesAHostExactlyCoversIt(t *testing.T) {
	t.Chdir(t.TempDir())
	material := newSite(t).run(`certificates: [{name: client, dnsNames: [client.example], usages: [client]},
  {name: hook, services: [hook], dnsNames: ["*.example"], ipAddresses: ["::1"]}]`)
	for host, want := range map[string]string{
		"hook.ns.svc": "hook", "HOOK.ns.svc.cluster.local": "hook", "[0::1]": "hook", "hook.other.svc": "", "client.example": "",
	} {
		got, ok := material.Covering(host)
		assert.Equal(t, want, got, host)
		assert.Equal(t, want != "", ok, host)
	}
}
