// Package secrets turns the certificates and secrets of an installation into Secret objects.
// It knows no cluster: what is stored, the time and the environment are passed in.
package secrets

import (
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/installer/internal/config"
	"example.com/installer/internal/pki"
	"example.com/installer/internal/source"
)

// Secret is a generated Secret, with only the fields that the installer sets.
type Secret struct {
	*corev1.Secret
	Component string
	CA        bool
	// Revision is a random token that changes when the data does, and tells nothing about it.
	Revision string
	// Changed is set if the data differs from what is stored, or nothing is.
	Changed bool
	// Note is something to tell the user, such as "renewed: expires in 9 days".
	Note string
	// Uses names the other secrets and certificates that this one is made from.
	Uses []string
	At   source.Position
}

// Material is everything that an installation generates.
type Material struct {
	// Secrets are in the order of the components, and in each its certificates come first.
	Secrets []Secret

	pairs map[string]*pki.Pair
}

// Named returns the secret or certificate of that name.
func (m *Material) Named(name string) (Secret, bool) {
	i := slices.IndexFunc(m.Secrets, func(s Secret) bool { return s.Name == name })
	if i < 0 {
		return Secret{}, false
	}
	return m.Secrets[i], true
}

// Lookup returns the value that a ${secrets.NAME.KEY} stands for.
func (m *Material) Lookup(ref config.SecretRef) (string, error) {
	secret, ok := m.Named(ref.Name)
	if !ok {
		return "", fmt.Errorf("no enabled component has a secret or certificate %q", ref.Name)
	}
	value, ok := secret.Data[ref.Key]
	if !ok {
		return "", fmt.Errorf("secret %q has no key %q", ref.Name, ref.Key)
	}
	return string(value), nil
}

// CABundle returns the root that verifies the certificate, in PEM, or nil if there is no such certificate.
func (m *Material) CABundle(certificate string) []byte {
	if pair := m.pairs[certificate]; pair != nil {
		return pair.Chain.RootPEM()
	}
	return nil
}

// Covering returns the first server certificate that names the host or address exactly; a wildcard does not.
func (m *Material) Covering(host string) (certificate string, ok bool) {
	for _, secret := range m.Secrets {
		if pair := m.pairs[secret.Name]; pair != nil && serves(pair.Chain[0], host) {
			return secret.Name, true
		}
	}
	return "", false
}

func serves(certificate *x509.Certificate, host string) bool {
	if !slices.Contains(certificate.ExtKeyUsage, x509.ExtKeyUsageServerAuth) {
		return false
	}
	if ip := net.ParseIP(strings.Trim(host, "[]")); ip != nil {
		return slices.ContainsFunc(certificate.IPAddresses, ip.Equal)
	}
	return slices.Contains(certificate.DNSNames, strings.ToLower(strings.TrimSuffix(host, ".")))
}

// Sensitive returns the values to mask: all but certificates and placeholders.
func (m *Material) Sensitive() []string {
	var values []string
	for _, secret := range m.Secrets {
		for _, value := range secret.Data {
			if len(value) > 0 && string(value) != Placeholder && !pki.OnlyCertificates(value) {
				values = append(values, string(value))
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
