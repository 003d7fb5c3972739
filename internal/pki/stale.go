package pki

import (
	"crypto/x509"
	"fmt"
	"net"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Stale says why a certificate must be issued again, or returns "" if it can stay. What Issue or Extend
// has just returned is never stale. A CA's names are not compared, since Extend keeps them.
func Stale(certificate *x509.Certificate, spec Spec, issuer *Pair, now time.Time) string {
	parent, capped, outlives := certificate, false, false
	if issuer != nil {
		limit := issuer.Chain.NotAfter()
		parent, capped, outlives = issuer.Chain[0], certificate.NotAfter.Equal(limit), certificate.NotAfter.After(limit)
	}
	switch changed := difference(certificate, spec); {
	case !SignedBy(certificate, parent):
		return "its issuer changed"
	case changed != "":
		return "its " + changed + " changed"
	case now.Before(certificate.NotBefore):
		return "it was not valid yet"
	case outlives:
		return "it outlived its issuer"
	case capped: // a new one would end no later
		if spec.Duration != 0 && lifetime(certificate) > spec.Lifetime() {
			return "its duration changed"
		}
	case Due(certificate, spec, now):
		return Expiry(certificate.NotAfter, now)
	case spec.Duration != 0 && (lifetime(certificate)-spec.Lifetime()).Abs() > time.Second:
		return "its duration changed"
	}
	return ""
}

// Due reports whether the certificate is near enough to its expiry to be renewed.
func Due(certificate *x509.Certificate, spec Spec, now time.Time) bool {
	margin := spec.RenewBefore
	if margin == 0 {
		margin = max(lifetime(certificate)/3, 0)
	}
	return certificate.NotAfter.Sub(now) < margin
}

// Expiry returns a phrase such as "expires in 9 days".
func Expiry(notAfter, now time.Time) string {
	const day = 24 * time.Hour
	switch left := notAfter.Sub(now); {
	case left < 0:
		return "expired on " + notAfter.UTC().Format(time.DateOnly)
	case left < 2*time.Hour:
		return "expires in " + left.Round(time.Second).String()
	case left < 2*day:
		return fmt.Sprintf("expires in %d hours", left.Round(time.Hour)/time.Hour)
	default:
		return fmt.Sprintf("expires in %d days", left.Round(day)/day)
	}
}

func lifetime(certificate *x509.Certificate) time.Duration {
	return certificate.NotAfter.Sub(certificate.NotBefore.Add(clockSkew))
}

func difference(certificate *x509.Certificate, spec Spec) string {
	switch {
	case certificate.IsCA != spec.CA:
		return "role"
	case spec.CA:
		return ""
	case certificate.Subject.CommonName != spec.CommonName, !sameSet(certificate.Subject.Organization, spec.Organizations):
		return "subject"
	case !sameSet(certificate.DNSNames, spec.DNSNames), !sameSet(addresses(certificate.IPAddresses), addresses(spec.IPAddresses)):
		return "names"
	case !sameSet(certificate.ExtKeyUsage, spec.Usages):
		return "usages"
	}
	return ""
}

func sameSet[T comparable](a, b []T) bool { return sets.New(a...).Equal(sets.New(b...)) }

func addresses(ips []net.IP) []string {
	texts := make([]string, len(ips))
	for i, ip := range ips {
		texts[i] = ip.String()
	}
	return texts
}
