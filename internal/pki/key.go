// Package pki makes and reads keys and X.509 certificates. Its errors never quote key material.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/util/keyutil"
)

// Algorithms lists the kinds of key that NewKey makes.
func Algorithms() []string {
	return []string{"ecdsa-p256", "ecdsa-p384", "rsa-2048", "rsa-3072", "rsa-4096", "ed25519"}
}

// Key is a private key, with the bytes that it was read from so that storing it again changes nothing.
type Key struct {
	crypto.Signer
	PEM []byte
}

// NewKey generates a key. The empty algorithm is ecdsa-p256.
func NewKey(algorithm string) (*Key, error) {
	signer, err := generate(algorithm)
	if err != nil {
		return nil, fmt.Errorf("generating a key: %w", err)
	}
	encoded, err := encodeKey(signer)
	if err != nil {
		return nil, fmt.Errorf("encoding a key: %w", err)
	}
	return &Key{Signer: signer, PEM: encoded}, nil
}

func generate(algorithm string) (crypto.Signer, error) {
	switch algorithm {
	case "", "ecdsa-p256":
		return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	case "ecdsa-p384":
		return ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	case "rsa-2048":
		return rsa.GenerateKey(rand.Reader, 2048)
	case "rsa-3072":
		return rsa.GenerateKey(rand.Reader, 3072)
	case "rsa-4096":
		return rsa.GenerateKey(rand.Reader, 4096)
	case "ed25519":
		_, key, err := ed25519.GenerateKey(rand.Reader)
		return key, err
	}
	return nil, fmt.Errorf("unknown algorithm %q", algorithm)
}

// encodeKey uses PKCS#8 only where it must: kube-apiserver reads no ECDSA verification key in that form.
func encodeKey(key crypto.Signer) ([]byte, error) {
	if _, ok := key.(ed25519.PrivateKey); !ok {
		return keyutil.MarshalPrivateKeyToPEM(key)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: keyutil.PrivateKeyBlockType, Bytes: der}), err
}

// ParseKey reads a PEM key in PKCS#1, PKCS#8 or SEC 1 form.
func ParseKey(data []byte) (*Key, error) {
	key, err := keyutil.ParsePrivateKeyPEM(withoutBOM(data))
	signer, ok := key.(crypto.Signer)
	if err != nil || !ok {
		return nil, errors.New("found no unencrypted RSA, ECDSA or Ed25519 private key in PEM form")
	}
	return &Key{Signer: signer, PEM: withoutBOM(data)}, nil
}

// Algorithm names the kind of the key, as NewKey takes it.
func (k *Key) Algorithm() string {
	switch public := k.Public().(type) {
	case *ecdsa.PublicKey:
		return "ecdsa-" + strings.ToLower(strings.ReplaceAll(public.Params().Name, "-", ""))
	case *rsa.PublicKey:
		return fmt.Sprintf("rsa-%d", public.N.BitLen())
	default:
		return "ed25519"
	}
}

// Matches reports whether the certificate was issued for this key.
func (k *Key) Matches(certificate *x509.Certificate) bool {
	public, ok := k.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(certificate.PublicKey)
}
