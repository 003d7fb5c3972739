package pki

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
)

// Chain is a certificate followed by its issuers, as far as they are known. It is never empty.
type Chain []*x509.Certificate

// Pair is a key and the chain that certifies it.
type Pair struct {
	Key   *Key
	Chain Chain
}

// ParseChain reads PEM certificates.
func ParseChain(data []byte) (Chain, error) {
	chain, err := cert.ParseCertsPEM(withoutBOM(data))
	if err != nil {
		return nil, fmt.Errorf("found no valid certificate in PEM form: %w", err)
	}
	return chain, nil
}

// ParsePair reads a chain and the key of its first certificate.
func ParsePair(chainPEM, keyPEM []byte) (*Pair, error) {
	chain, err := ParseChain(chainPEM)
	if err != nil {
		return nil, err
	}
	key, err := ParseKey(keyPEM)
	if err != nil {
		return nil, err
	}
	if !key.Matches(chain[0]) {
		return nil, errors.New("the key does not belong to the first certificate")
	}
	return &Pair{Key: key, Chain: chain}, nil
}

// PEM returns what a peer is shown: the chain without the root, which the peer must have already.
func (c Chain) PEM() []byte {
	if root := c[len(c)-1]; len(c) > 1 && SignedBy(root, root) {
		return encodeCertificates(c[:len(c)-1])
	}
	return encodeCertificates(c)
}

// RootPEM returns the certificate to trust in order to verify the chain.
func (c Chain) RootPEM() []byte { return encodeCertificates(c[len(c)-1:]) }

// NotAfter returns when the first of the chain's certificates expires.
func (c Chain) NotAfter() time.Time {
	return slices.MinFunc(c, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
}

// Check returns an error unless each certificate is signed by the next.
func (c Chain) Check() error {
	for i, issuer := range c[1:] {
		if !SignedBy(c[i], issuer) {
			return fmt.Errorf("%q is followed by %q, which did not sign it", c[i].Subject, issuer.Subject)
		}
	}
	return nil
}

// SignedBy reports whether issuer's name and key are the ones that signed the certificate.
func SignedBy(certificate, issuer *x509.Certificate) bool {
	return bytes.Equal(certificate.RawIssuer, issuer.RawSubject) &&
		issuer.CheckSignature(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature) == nil
}

// OnlyCertificates reports whether data is PEM certificates and nothing else, and so public.
func OnlyCertificates(data []byte) bool {
	chain, err := ParseChain(data)
	return err == nil && bytes.Equal(withoutSpace(encodeCertificates(chain)), withoutSpace(data))
}

func encodeCertificates(chain Chain) []byte {
	var out []byte
	for _, certificate := range chain {
		out = append(out, pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: certificate.Raw})...)
	}
	return out
}

func withoutSpace(data []byte) []byte { return bytes.Join(bytes.Fields(data), nil) }

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }
