package secrets

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/installer/internal/config"
	"example.com/installer/internal/pki"
)

const (
	certKey = corev1.TLSCertKey
	keyKey  = corev1.TLSPrivateKeyKey
	rootKey = "ca.crt"
)

// certificate fills in the item's data, and reports whether it could.
func (g *generator) certificate(it *item) bool {
	return g.once(it.Name, it.At, func() error {
		pair, err := g.pair(it)
		if err != nil {
			return fmt.Errorf("certificate %q: %w", it.Name, err)
		}
		g.material.pairs[it.Name] = pair
		it.Data[certKey], it.Data[keyKey], it.Data[rootKey] = pair.Chain.PEM(), pair.Key.PEM, pair.Chain.RootPEM()
		return nil
	})
}

func (g *generator) pair(it *item) (*pki.Pair, error) {
	if it.certificate.CertFile != "" {
		return g.suppliedCA(it)
	}
	var issuer *pki.Pair
	if name := it.certificate.Issuer; name != "" {
		var err error
		if issuer, err = g.usePair(it, name); err != nil {
			return nil, err
		}
	}
	switch {
	case !it.hasPair():
		return g.issue(it, nil, issuer)
	case it.CA:
		return g.storedCA(it, issuer)
	default:
		return g.storedLeaf(it, issuer)
	}
}

func (g *generator) usePair(user *item, name string) (*pki.Pair, error) {
	used := g.named[name]
	if used == nil || used.certificate == nil {
		return nil, fmt.Errorf("no enabled component has a certificate %q", name)
	}
	user.use(name)
	if !g.certificate(used) {
		return nil, errReported
	}
	return g.material.pairs[name], nil
}

// issue makes a certificate, and a key for it if there is none.
func (g *generator) issue(it *item, key *pki.Key, issuer *pki.Pair) (*pki.Pair, error) {
	if key == nil {
		var err error
		if key, err = pki.NewKey(it.certificate.Key); err != nil {
			return nil, err
		}
	}
	return pki.Issue(specOf(it.certificate), key, issuer, g.in.Now)
}

// hasPair is false also for the empty keys with which a kubernetes.io/tls Secret is often created.
func (it *item) hasPair() bool { return len(it.stored.Data[certKey])+len(it.stored.Data[keyKey]) > 0 }

// under puts a certificate that stays below its issuer's present chain, which may have been renewed.
func under(issuer *pki.Pair, certificate *x509.Certificate, key *pki.Key) *pki.Pair {
	chain := pki.Chain{certificate}
	if issuer != nil {
		chain = append(chain, issuer.Chain...)
	}
	return &pki.Pair{Key: key, Chain: chain}
}

func specOf(c *config.Certificate) pki.Spec {
	const longestCommonName = 64
	spec := pki.Spec{
		CA: c.CA, CommonName: cmp.Or(c.CommonName, c.Name[:min(len(c.Name), longestCommonName)]),
		Organizations: c.Organizations, DNSNames: dnsNames(c), Usages: usages(c),
		Duration: c.Duration, RenewBefore: c.RenewBefore,
	}
	for _, address := range c.IPAddresses {
		spec.IPAddresses = append(spec.IPAddresses, net.ParseIP(address))
	}
	return spec
}

func dnsNames(c *config.Certificate) []string {
	var names []string
	for _, service := range c.Services {
		qualified := service + "." + c.Namespace
		names = append(names, service, qualified, qualified+".svc", qualified+".svc.cluster.local")
	}
	for _, name := range c.DNSNames {
		if name = strings.ToLower(name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// usages makes a server a client too by default, as the peers of etcd and the like need.
func usages(c *config.Certificate) []x509.ExtKeyUsage {
	var all []x509.ExtKeyUsage
	for _, name := range c.Usages {
		if usage, ok := pki.ParseUsage(name); ok && !slices.Contains(all, usage) {
			all = append(all, usage)
		}
	}
	switch {
	case c.CA || len(all) > 0:
		return all
	case len(c.Services)+len(c.DNSNames)+len(c.IPAddresses) > 0:
		return []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	default:
		return []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	}
}
