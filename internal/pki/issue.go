package pki

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"time"
)

// clockSkew is how far a certificate is backdated, for peers whose clock is behind ours.
const clockSkew = 5 * time.Minute

// Issue certifies key. A nil issuer makes the certificate self-signed. It never outlives its issuer.
func Issue(spec Spec, key *Key, issuer *Pair, now time.Time) (*Pair, error) {
	template, err := newTemplate(spec, key)
	if err != nil {
		return nil, err
	}
	return sign(template, key, issuer, now, spec.Lifetime())
}

// Extend signs a CA again with its key, subject, key identifier and constraints,
// so that the old and the new certificate each verify whatever either has issued.
func Extend(spec Spec, ca *Pair, issuer *Pair, now time.Time) (*Pair, error) {
	old := ca.Chain[0]
	template := &x509.Certificate{
		RawSubject:            old.RawSubject,
		SubjectKeyId:          old.SubjectKeyId,
		KeyUsage:              old.KeyUsage | caKeyUsage,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	for _, extension := range old.Extensions {
		// The authority key identifier is the issuer's, which may be another one now.
		if extension.Id.String() != "2.5.29.35" {
			template.ExtraExtensions = append(template.ExtraExtensions, extension)
		}
	}
	return sign(template, ca.Key, issuer, now, spec.Lifetime())
}

const caKeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign | x509.KeyUsageCRLSign

func newTemplate(spec Spec, key *Key) (*x509.Certificate, error) {
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, fmt.Errorf("encoding the public key: %w", err)
	}
	id := sha256.Sum256(public)
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: spec.CommonName, Organization: spec.Organizations},
		SubjectKeyId:          id[:20],
		DNSNames:              spec.DNSNames,
		IPAddresses:           spec.IPAddresses,
		KeyUsage:              keyUsage(spec, key),
		ExtKeyUsage:           spec.Usages,
		IsCA:                  spec.CA,
		BasicConstraintsValid: true,
	}, nil
}

func keyUsage(spec Spec, key *Key) x509.KeyUsage {
	if spec.CA {
		return caKeyUsage
	}
	if _, ok := key.Public().(*rsa.PublicKey); ok {
		return x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	}
	return x509.KeyUsageDigitalSignature
}

func sign(template *x509.Certificate, key *Key, issuer *Pair, now time.Time, lifetime time.Duration) (*Pair, error) {
	template.NotBefore, template.NotAfter = now.Add(-clockSkew), now.Add(lifetime)
	parent, signer, above := template, key, Chain(nil)
	if issuer != nil {
		parent, signer, above = issuer.Chain[0], issuer.Key, issuer.Chain
		if limit := above.NotAfter(); template.NotAfter.After(limit) {
			template.NotAfter = limit
		}
	}
	// Go leaves this out when the two subjects are equal, and OpenSSL then takes the certificate for a root.
	template.AuthorityKeyId = parent.SubjectKeyId
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer.Signer)
	if err != nil {
		return nil, fmt.Errorf("signing: %w", err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("reading the new certificate: %w", err)
	}
	return &Pair{Key: key, Chain: append(Chain{certificate}, above...)}, nil
}
