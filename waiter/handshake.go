package waiter

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/internal/objects"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

const (
	handshakeEvery   = 500 * time.Millisecond
	handshakeTimeout = 5 * time.Second
	// listeningTime is how long a ready pod may refuse connections. Port-forward dials the pod's loopback, so a
	// refusal that lasts may only mean that the pod listens on its own address, or runs in a sandbox.
	listeningTime = 30 * time.Second
)

// handshakes checks the certificates that backends serve. Many webhooks share a backend, and so one handshake.
type handshakes struct {
	client   *kubeclient.Client
	outcomes memo[attempt, verdict]
	refusing memo[attempt, time.Time] // since when
}

type attempt struct {
	service  manifests.ID
	endpoint endpoint
	caBundle string
}

func newHandshakes(client *kubeclient.Client) *handshakes {
	return &handshakes{client: client, outcomes: memo[attempt, verdict]{maxAge: handshakeEvery * 4 / 5}}
}

func (h *handshakes) verify(ctx context.Context, backend objects.Backend, endpoints []endpoint) verdict {
	for _, at := range endpoints {
		if at.pod == "" {
			continue
		}
		a := attempt{service: backend.Service, endpoint: at, caBundle: string(backend.CABundle)}
		if result, _ := h.outcomes.get(a, func() (verdict, error) { return h.try(ctx, a), nil }); !result.ready {
			return result
		}
	}
	return passed()
}

// try passes where port-forward is forbidden or does not work, since that says nothing about the backend.
func (h *handshakes) try(ctx context.Context, a attempt) verdict {
	err := h.shake(ctx, a)
	cause := fmt.Sprintf("pod %s, port %d: ", a.endpoint.pod, a.endpoint.port)
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return waiting("the caBundle does not verify %s", a.service).because(cause + invalid.Err.Error())
	}
	switch {
	case err == nil:
	case apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err):
		return waiting("%s has no ready endpoint", a.service)
	case errors.As(err, &tls.RecordHeaderError{}), strings.Contains(err.Error(), "remote error: tls"):
		return waiting("no TLS handshake with %s", a.service).because(cause + err.Error())
	case strings.Contains(err.Error(), "connection refused") && !errors.Is(err, errNoForward):
		if since, _ := h.refusing.get(a, func() (time.Time, error) { return time.Now(), nil }); time.Since(since) < listeningTime {
			return waiting("%s refuses connections", a.service).because(cause + "nothing listens there")
		}
	}
	return passed()
}

var errNoForward = errors.New("no port-forward")

// shake returns nil once the certificate is verified, even if the backend then wants one from us.
func (h *handshakes) shake(ctx context.Context, a attempt) error {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := h.client.DialPod(ctx, a.service.Namespace, a.endpoint.pod, a.endpoint.port)
	if err != nil {
		return errors.Join(errNoForward, err)
	}
	verified := false
	config := &tls.Config{
		ServerName:       a.service.Name + "." + a.service.Namespace + ".svc",
		RootCAs:          x509.NewCertPool(),
		MinVersion:       tls.VersionTLS12,
		VerifyConnection: func(tls.ConnectionState) error { verified = true; return nil },
	}
	config.RootCAs.AppendCertsFromPEM([]byte(a.caBundle))
	defer func() { _ = conn.Close() }()
	if err := tls.Client(conn, config).HandshakeContext(ctx); !verified {
		return err
	}
	return nil
}
