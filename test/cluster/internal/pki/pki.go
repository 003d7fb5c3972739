// Package pki issues the test cluster's certificates and kubeconfigs. It shares
// no code with the installer's own, which it helps to test.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Cert, Key []byte
}

// NewCA returns a self-signed authority.
func NewCA(name string) (Pair, error) {
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: name},
		IsCA:     true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	return sign(template, template, nil)
}

// Issue returns a certificate for a user in some groups, which can also serve the hosts.
func (p Pair) Issue(user string, groups []string, hosts ...string) (Pair, error) {
	ca, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return Pair{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return sign(template, ca.Leaf, ca.PrivateKey)
}

// sign uses the new key itself if parentKey is nil.
func sign(template, parent *x509.Certificate, parentKey any) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	if parentKey == nil {
		parentKey = key
	}
	template.BasicConstraintsValid = true
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	keyDER, keyErr := x509.MarshalECPrivateKey(key)
	return Pair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		Key:  pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}),
	}, errors.Join(certErr, keyErr)
}

// Load reads base.crt and base.key.
func Load(base string) (Pair, error) {
	cert, certErr := os.ReadFile(base + ".crt")
	key, keyErr := os.ReadFile(base + ".key")
	return Pair{Cert: cert, Key: key}, errors.Join(certErr, keyErr)
}

// Save writes base.crt and base.key.
func (p Pair) Save(base string) error {
	return errors.Join(os.WriteFile(base+".crt", p.Cert, 0o600), os.WriteFile(base+".key", p.Key, 0o600))
}

// WriteKubeconfig issues a user's certificate and writes a kubeconfig with it,
// whose context is named "test". The file appears whole.
func (p Pair) WriteKubeconfig(path, server, user string, groups ...string) error {
	client, err := p.Issue(user, groups)
	if err != nil {
		return err
	}
	config := api.Config{
		CurrentContext: "test",
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: user}},
		Clusters:       map[string]*api.Cluster{"test": {Server: server, CertificateAuthorityData: p.Cert}},
		AuthInfos:      map[string]*api.AuthInfo{user: {ClientCertificateData: client.Cert, ClientKeyData: client.Key}},
	}
	if err := clientcmd.WriteToFile(config, path+".new"); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
