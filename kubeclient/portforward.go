package kubeclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	tunneling "k8s.io/apimachinery/pkg/util/portforward"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/client-go/transport/websocket"
	"k8s.io/klog/v2"
	"k8s.io/streaming/pkg/httpstream"
	spdystream "k8s.io/streaming/pkg/httpstream/spdy"
)

// DialPod connects to a port of a pod through the API server, with no local listener. As with net.Dialer, ctx bounds
// only the dialling. If the node cannot reach the port, the connection's reads and writes return its reason.
func (c *Client) DialPod(ctx context.Context, namespace, pod string, port int) (net.Conn, error) {
	address := c.typed.CoreV1().RESTClient().Get().Namespace(namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	conn, err := Call(ctx, c, func(ctx context.Context) (net.Conn, error) {
		tunnel, err := c.openTunnel(ctx, address)
		if err != nil {
			return nil, err
		}
		defer context.AfterFunc(ctx, func() { _ = tunnel.Close() })()
		return forward(tunnel, port)
	})
	if err != nil {
		return nil, fmt.Errorf("forwarding to port %d of pod %s/%s: %w", port, namespace, pod, err)
	}
	return conn, nil
}

// openTunnel prefers a WebSocket, which is a GET. SPDY needs a POST, which an audit log shows as a write.
func (c *Client) openTunnel(ctx context.Context, address *url.URL) (httpstream.Connection, error) {
	tunnel, err := c.openWebSocket(ctx, address)
	if refusal, ok := errors.AsType[*httpstream.UpgradeFailureError](err); ok {
		if is[*apierrors.StatusError](refusal.Cause) && !apierrors.IsBadRequest(refusal.Cause) {
			return nil, refusal.Cause // the server understood, and would tell SPDY the same
		}
		return c.openSPDY(ctx, address)
	}
	if httpstream.IsHTTPSProxyError(err) {
		return c.openSPDY(ctx, address)
	}
	return tunnel, err
}

func (c *Client) openWebSocket(ctx context.Context, address *url.URL) (httpstream.Connection, error) {
	roundTripper, holder, err := websocket.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	socket, err := websocket.Negotiate(roundTripper, holder, request, tunneling.WebsocketsSPDYTunnelingPortForwardV1)
	if err != nil {
		return nil, err
	}
	return spdystream.NewClientConnectionWithPings(portforward.NewTunnelingConnectionWithLogger(klog.Logger{}, socket), portforward.PingPeriod)
}

func (c *Client) openSPDY(ctx context.Context, address *url.URL) (httpstream.Connection, error) {
	roundTripper, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	tunnel, _, err := spdy.NegotiateStreaming(upgrader, &http.Client{Transport: roundTripper}, request, portforward.PortForwardProtocolV1Name)
	return tunnel, err
}

// forward takes the tunnel over, and opens the pair of streams that make one connection.
func forward(tunnel httpstream.Connection, port int) (net.Conn, error) {
	var data httpstream.Stream
	complaints, err := openStream(tunnel, corev1.StreamTypeError, port)
	if err == nil {
		_ = complaints.Close() // only our direction
		data, err = openStream(tunnel, corev1.StreamTypeData, port)
	}
	if err != nil {
		_ = tunnel.Close()
		return nil, err
	}
	near, far := net.Pipe() // streams have no deadlines, and a pipe has
	conn := &podConn{Conn: near}
	go func() {
		_, _ = io.Copy(data, far)
		_ = tunnel.Close()
	}()
	go func() {
		_, _ = io.Copy(far, data)
		_ = data.Close()
		if message, _ := io.ReadAll(complaints); len(message) > 0 {
			conn.complaint.Store(new(errors.New(string(message))))
		}
		_ = far.Close()
	}()
	return conn, nil
}

func openStream(tunnel httpstream.Connection, kind string, port int) (httpstream.Stream, error) {
	headers := http.Header{}
	headers.Set(corev1.StreamType, kind)
	headers.Set(corev1.PortHeader, strconv.Itoa(port))
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	return tunnel.CreateStream(headers)
}

// podConn reports the node's complaint in place of a bare end of file.
type podConn struct {
	net.Conn
	complaint atomic.Pointer[error]
}

func (c *podConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	return n, c.explain(err)
}

func (c *podConn) Write(buffer []byte) (int, error) {
	n, err := c.Conn.Write(buffer)
	return n, c.explain(err)
}

func (c *podConn) explain(err error) error {
	if complaint := c.complaint.Load(); err != nil && complaint != nil {
		return *complaint
	}
	return err
}
