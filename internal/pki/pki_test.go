package pki_test

import (
	"crypto/x509"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/internal/pki"
)

func openssl(t *testing.T, args ...string) []byte {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "openssl", args...).CombinedOutput()
	require.NoError(t, err, "these tests need the openssl program; it said: %s", out)
	return out
}

func issue(t *testing.T, spec pki.Spec, algorithm string, issuer *pki.Pair) *pki.Pair {
	t.Helper()
	key, err := pki.NewKey(algorithm)
	require.NoError(t, err)
	pair, err := pki.Issue(spec, key, issuer, time.Now())
	require.NoError(t, err)
	return pair
}

func verify(t *testing.T, chain pki.Chain, root []byte) {
	t.Helper()
	require.NoError(t, os.WriteFile("root.pem", root, 0o600))
	require.NoError(t, os.WriteFile("chain.pem", chain.PEM(), 0o600))
	openssl(t, "verify", "-x509_strict", "-purpose", "sslserver", "-verify_hostname", "hook",
		"-CAfile", "root.pem", "-untrusted", "chain.pem", "chain.pem")
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

var server = pki.Spec{CommonName: "hook", DNSNames: []string{"hook"}, Usages: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}

func TestOpenSSLStrictlyAcceptsTheChainsOfEveryAlgorithm(t *testing.T) {
	for _, algorithm := range pki.Algorithms() {
		t.Run(algorithm, func(t *testing.T) {
			t.Chdir(t.TempDir())
			root := issue(t, pki.Spec{CA: true, CommonName: "root"}, algorithm, nil)
			middle := issue(t, pki.Spec{CA: true, CommonName: "middle"}, "", root)
			leaf := issue(t, server, algorithm, middle)
			verify(t, leaf.Chain, leaf.Chain.RootPEM())

			again, err := pki.ParsePair(leaf.Chain.PEM(), leaf.Key.PEM)
			require.NoError(t, err)
			assert.Equal(t, algorithm, again.Key.Algorithm())
			assert.Len(t, again.Chain, 2)
		})
	}
}

func TestOpenSSLAcceptsASelfSignedLeafAndOneNamedAsItsIssuer(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, issuer := range []*pki.Pair{nil, issue(t, pki.Spec{CA: true, CommonName: "hook"}, "", nil)} {
		leaf := issue(t, server, "", issuer)
		verify(t, leaf.Chain, leaf.Chain.RootPEM())
	}
}

func TestAnExtendedCAKeepsItsConstraintsAndVerifiesBothWays(t *testing.T) {
	t.Chdir(t.TempDir())
	openssl(t, "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "ca.key", "-out", "ca.crt", "-subj", "/C=DE/CN=corp",
		"-addext", "keyUsage=critical,keyCertSign", "-addext", "nameConstraints=permitted;DNS:hook")
	old, err := pki.ParsePair(read(t, "ca.crt"), read(t, "ca.key"))
	require.NoError(t, err)
	extended, err := pki.Extend(pki.Spec{CA: true}, old, nil, time.Now())
	require.NoError(t, err)

	assert.True(t, extended.Chain.NotAfter().After(old.Chain.NotAfter()))
	assert.Equal(t, []string{"hook"}, extended.Chain[0].PermittedDNSDomains)
	verify(t, issue(t, server, "", old).Chain, extended.Chain.RootPEM())
	verify(t, issue(t, server, "", extended).Chain, old.Chain.RootPEM())
}

func TestKeysLoadInEveryFormThatOpenSSLWrites(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, args := range map[string][]string{
		"rsa-2048":   {"genrsa", "-traditional"},
		"ecdsa-p256": {"ecparam", "-genkey", "-name", "prime256v1"},
		"ecdsa-p384": {"genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-384"},
		"ed25519":    {"genpkey", "-algorithm", "ed25519"},
	} {
		openssl(t, append(args, "-out", "key.pem")...)
		key, err := pki.ParseKey(read(t, "key.pem"))
		require.NoError(t, err, want)
		assert.Equal(t, want, key.Algorithm())
	}
}

func TestACertificateIsValidForAPeerWhoseClockIsBehind(t *testing.T) {
	assert.True(t, issue(t, server, "", nil).Chain[0].NotBefore.Before(time.Now().Add(-4*time.Minute)))
}

func TestACertificateWithAKeyBesideItIsNotPublic(t *testing.T) {
	pair := issue(t, server, "", nil)
	assert.True(t, pki.OnlyCertificates(pair.Chain.PEM()))
	assert.False(t, pki.OnlyCertificates(append(pair.Chain.PEM(), pair.Key.PEM...)))
}
