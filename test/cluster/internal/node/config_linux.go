package node

import (
	"bytes"
	"embed"
	"errors"
	"os"
	"text/template"

	"example.com/installer/test/cluster/internal/pki"
	"example.com/installer/test/cluster/internal/state"
)

// Addresses in the node's own network, which has no link to any other.
const (
	nodeName   = "node"
	nodeIP     = "10.77.0.1"
	podCIDR    = "10.244.0.0/22"
	apiAddress = "127.0.0.1:6443"
)

const innerKubeconfig = "inner.kubeconfig"

//go:embed config
var configFiles embed.FS

// writeConfig fills in the files of the config folder.
func writeConfig(s state.State) error {
	templates, err := template.ParseFS(configFiles, "config/*")
	if err != nil {
		return err
	}
	values := map[string]string{
		"Dir": s.Dir, "NodeIP": nodeIP, "PodCIDR": podCIDR, "CNIDir": cniDir(),
		"PauseImage": state.PauseImage, "RegistryHost": state.RegistryHost, "RegistryAddress": state.RegistryAddress,
	}
	if err := os.Mkdir(s.Path("config"), 0o700); err != nil {
		return err
	}
	for _, file := range templates.Templates() {
		var text bytes.Buffer
		if err := errors.Join(file.Execute(&text, values), os.WriteFile(s.Path("config", file.Name()), text.Bytes(), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// writeCredentials makes all keys. server is the API server's address from outside.
func writeCredentials(s state.State, server string) error {
	var errs []error
	save := func(name string) func(pki.Pair, error) pki.Pair {
		return func(pair pki.Pair, err error) pki.Pair {
			errs = append(errs, err, pair.Save(s.Path(name)))
			return pair
		}
	}
	ca := save("ca")(pki.NewCA("test-ca"))
	proxyCA := save("proxy-ca")(pki.NewCA("test-proxy-ca"))
	save("proxy")(proxyCA.Issue("front-proxy", nil))
	save("service-accounts")(pki.NewCA("service-accounts"))
	save("apiserver")(ca.Issue("kube-apiserver", []string{"system:masters"}, "127.0.0.1", "localhost", nodeIP, "10.96.0.1",
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"))
	return errors.Join(append(errs,
		ca.WriteKubeconfig(s.Path(innerKubeconfig), "https://"+apiAddress, "system", "system:masters"),
		ca.WriteKubeconfig(s.Path(state.SystemKubeconfig), server, "system", "system:masters"))...)
}
