// Package faultproxy stands between a client and a real API server, on loopback,
// and makes chosen requests fail as they do on a bad day.
package faultproxy

import (
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Proxy forwards everything until it is told otherwise. Its methods may be called
// at any time, also from a hook.
type Proxy struct {
	// Kubeconfig is the path of a kubeconfig that leads through the proxy. The
	// API server sees the user of the original one.
	Kubeconfig string

	target    *url.URL
	transport http.RoundTripper
	token     string

	mu     sync.Mutex
	random *mathrand.Rand
	rates  Rates
	before func(Request) Fault
	after  func(Request, int) Fault
	counts Counts
}

// quiet swallows the complaints about broken connections, which are the point here.
var quiet = log.New(io.Discard, "", 0)

// New starts a proxy for the current context of a kubeconfig, until the test ends.
func New(t testing.TB, kubeconfigPath string) *Proxy {
	t.Helper()
	source := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfigPath}, &clientcmd.ConfigOverrides{})
	config, err := source.ClientConfig()
	require.NoError(t, err)
	// HTTP/1.1 on both sides: upgrades need it, and a drop then hits one request only.
	config.NextProtos = []string{"http/1.1"}

	p := &Proxy{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), token: rand.Text()}
	p.Seed(0)
	p.target, _, err = rest.DefaultServerUrlFor(config)
	require.NoError(t, err)
	p.transport, err = rest.TransportFor(config)
	require.NoError(t, err)

	server := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	server.Config.ErrorLog = quiet
	server.StartTLS()
	t.Cleanup(func() {
		_ = server.Config.Close() // ends open watches, for which Close would wait
		server.Close()
	})

	raw, err := source.RawConfig()
	require.NoError(t, err)
	context := raw.Contexts[raw.CurrentContext]
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	raw.Clusters[context.Cluster] = &api.Cluster{Server: server.URL, CertificateAuthorityData: ca}
	raw.AuthInfos[context.AuthInfo] = &api.AuthInfo{Token: p.token}
	require.NoError(t, clientcmd.WriteToFile(raw, p.Kubeconfig))
	return p
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	// The proxy lends out its user's rights, so only to holders of its kubeconfig.
	if r.Header.Get("Authorization") != "Bearer "+p.token {
		http.Error(w, "not the proxy's token", http.StatusUnauthorized)
		return
	}
	request, fault := p.admit(r)
	if fault != None && fault != DropAfter {
		p.inject(w, fault)
		return
	}
	forwarder := httputil.ReverseProxy{
		Transport:     p.transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(p.target)
			r.Out.Header.Del("Authorization")
		},
		ModifyResponse: func(response *http.Response) error {
			if chosen := p.answered(request, response.StatusCode, fault); chosen != None {
				return lostAnswer(chosen)
			}
			return nil
		},
		ErrorHandler: p.fail,
	}
	forwarder.ServeHTTP(w, r)
}
