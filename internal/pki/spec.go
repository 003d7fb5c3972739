package pki

import (
	"crypto/x509"
	"net"
	"time"
)

// Spec describes a certificate.
type Spec struct {
	CA            bool
	CommonName    string
	Organizations []string
	DNSNames      []string
	IPAddresses   []net.IP
	Usages        []x509.ExtKeyUsage
	// Duration is 0 for the default, and then a certificate of any lifetime meets the Spec.
	Duration time.Duration
	// RenewBefore is 0 for the last third of the certificate's life.
	RenewBefore time.Duration
}

// Lifetime returns how long a new certificate lasts, unless its issuer expires sooner.
func (s Spec) Lifetime() time.Duration {
	const year = 365 * 24 * time.Hour
	switch {
	case s.Duration != 0:
		return s.Duration.Truncate(time.Second)
	case s.CA:
		return 10 * year
	default:
		return year
	}
}

// ParseUsage reads "server" or "client", also as Kubernetes and OpenSSL spell them.
func ParseUsage(name string) (x509.ExtKeyUsage, bool) {
	switch name {
	case "server", "server auth", "serverAuth":
		return x509.ExtKeyUsageServerAuth, true
	case "client", "client auth", "clientAuth":
		return x509.ExtKeyUsageClientAuth, true
	}
	return 0, false
}
