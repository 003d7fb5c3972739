package secrets

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"net/url"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"example.com/installer/internal/config"
)

func (g *generator) kubeconfig(it *item, want config.Kubeconfig) ([]byte, error) {
	client, err := g.usePair(it, want.Certificate)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(client.Chain[0].ExtKeyUsage, x509.ExtKeyUsageClientAuth) {
		return nil, fmt.Errorf("certificate %q cannot identify a client: it is a CA, or its usages lack client", want.Certificate)
	}
	server, err := url.Parse(want.Server)
	if err != nil {
		return nil, err
	}
	// A server's certificate may come from another CA than its clients'.
	root := client.Chain.RootPEM()
	if serving, ok := g.material.Covering(server.Hostname()); ok && !bytes.Equal(root, g.material.CABundle(serving)) {
		it.use(serving)
		root = g.material.CABundle(serving)
	}
	const name = "default"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: want.Server, CertificateAuthorityData: root}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: client.Chain.PEM(), ClientKeyData: client.Key.PEM}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
