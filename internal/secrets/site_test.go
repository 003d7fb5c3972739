package secrets_test

import (
	"crypto/x509"
	"os"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/installer/internal/config"
	"example.com/installer/internal/pki"
	"example.com/installer/internal/secrets"
	"example.com/installer/manifests"
)

const day = 24 * time.Hour

// site runs Generate as an installation does: each result is stored for the next run. It works in the current folder.
type site struct {
	t require.TestingT
	secrets.Inputs
	env map[string]string
}

func newSite(t require.TestingT) *site {
	s := &site{t: t, env: map[string]string{}}
	s.Stored, s.Now = map[manifests.ID]*corev1.Secret{}, time.Date(2030, 1, 1, 0, 0, 0, 5e8, time.UTC)
	s.LookupEnv = func(name string) (string, bool) { value, ok := s.env[name]; return value, ok }
	return s
}

func (s *site) write(path string, data []byte) { require.NoError(s.t, os.WriteFile(path, data, 0o600)) }

func (s *site) try(keys string) (*secrets.Material, error) {
	s.write("installer.yaml", []byte("apiVersion: installer/v1\nkind: Installation\nname: demo\nnamespace: ns\ncomponents:\n- {name: a, "+keys+"}"))
	file, err := config.Load("installer.yaml")
	require.NoError(s.t, err)
	installation, err := file.Resolve(config.Settings{})
	require.NoError(s.t, err)
	material, err := secrets.Generate(installation.Components, s.Inputs)
	if err != nil {
		return nil, err
	}
	for i, id := range secrets.IDs(installation.Components) {
		s.Stored[id] = material.Secrets[i].DeepCopy()
	}
	return material, nil
}

func (s *site) run(keys string) *secrets.Material {
	material, err := s.try(keys)
	require.NoError(s.t, err)
	return material
}

func id(name string) manifests.ID { return manifests.ID{Kind: "Secret", Namespace: "ns", Name: name} }

func (s *site) data(name string) map[string][]byte { return s.Stored[id(name)].Data }

// verify checks a stored certificate against its own ca.crt.
func (s *site) verify(name string) *x509.Certificate {
	pair, err := pki.ParsePair(s.data(name)["tls.crt"], s.data(name)["tls.key"])
	require.NoError(s.t, err)
	roots, between := x509.NewCertPool(), x509.NewCertPool()
	roots.AppendCertsFromPEM(s.data(name)["ca.crt"])
	between.AppendCertsFromPEM(s.data(name)["tls.crt"])
	_, err = pair.Chain[0].Verify(x509.VerifyOptions{
		Roots: roots, Intermediates: between, CurrentTime: s.Now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	})
	require.NoError(s.t, err, name)
	return pair.Chain[0]
}

func (s *site) newCA(name string, key *pki.Key, issuer *pki.Pair) *pki.Pair {
	if key == nil {
		var err error
		key, err = pki.NewKey("ecdsa-p384")
		require.NoError(s.t, err)
	}
	ca, err := pki.Issue(pki.Spec{CA: true, CommonName: name, Duration: 300 * day}, key, issuer, s.Now)
	require.NoError(s.t, err)
	return ca
}

func named(material *secrets.Material, name string) secrets.Secret {
	secret, _ := material.Named(name)
	return secret
}
