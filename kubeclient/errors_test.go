package kubeclient_test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/kubeclient"
)

func status(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
}

func transportError(err error) error {
	return &url.Error{Op: "Get", URL: "https://127.0.0.1", Err: err}
}

func TestTheseErrorsAreTemporary(t *testing.T) {
	for name, err := range map[string]error{
		"429":                      apierrors.NewTooManyRequests("slow down", 1),
		"408":                      status(408, "timeout"),
		"500":                      apierrors.NewInternalError(errors.New("etcdserver: leader changed")),
		"503":                      apierrors.NewServiceUnavailable("starting"),
		"504":                      apierrors.NewTimeoutError("late", 1),
		"a stale version":          apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("modified")),
		"an unreachable webhook":   status(500, `failed calling webhook "a": connection refused`),
		"a kind not served yet":    &kubeclient.NotServedError{},
		"a quota not counted yet":  status(403, "status unknown for quota: a"),
		"no default account yet":   status(403, `error looking up service account a/default: serviceaccount "default" not found`),
		"a refused connection":     transportError(&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}),
		"a reset connection":       transportError(&net.OpError{Op: "read", Err: syscall.ECONNRESET}),
		"a closed connection":      transportError(io.EOF),
		"half an answer":           io.ErrUnexpectedEOF,
		"a lost HTTP/2 connection": transportError(errors.New("http2: client connection lost")),
		"an attempt's deadline":    transportError(context.DeadlineExceeded),
		"a DNS server that fails":  transportError(&net.OpError{Op: "dial", Err: &net.DNSError{IsTemporary: true}}),
	} {
		assert.True(t, kubeclient.IsTemporary(err), name)
		assert.True(t, kubeclient.IsTemporary(fmt.Errorf("applying: %w", err)), "%s, wrapped", name)
	}
}

func TestTheseErrorsAreFinal(t *testing.T) {
	assert.False(t, kubeclient.IsTemporary(nil))
	for name, err := range map[string]error{
		"400":                          apierrors.NewBadRequest("bad"),
		"401":                          apierrors.NewUnauthorized("who"),
		"403":                          apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("no")),
		"404":                          apierrors.NewNotFound(schema.GroupResource{}, "a"),
		"413":                          apierrors.NewRequestEntityTooLargeError("large"),
		"422":                          apierrors.NewInvalid(schema.GroupKind{}, "a", nil),
		"an object that exists":        apierrors.NewAlreadyExists(schema.GroupResource{}, "a"),
		"another manager's field":      apierrors.NewApplyConflict([]metav1.StatusCause{{Type: metav1.CauseTypeFieldManagerConflict}}, "conflict"),
		"a schema violation":           status(500, "failed to create typed patch object: .spec.x: field not declared in schema"),
		"a webhook's verdict as a 500": status(500, `admission webhook "a" denied the request: no`),
		"a missing account":            status(403, `error looking up service account a/b: serviceaccount "b" not found`),
		"an unknown host":              transportError(&net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}),
		"an unknown CA":                transportError(x509.UnknownAuthorityError{}),
		"our certificate refused":      transportError(&net.OpError{Op: "remote error", Err: errors.New("tls: bad certificate")}),
		"a cancelled run":              transportError(context.Canceled),
		"anything else":                errors.New("broken"),
	} {
		assert.False(t, kubeclient.IsTemporary(err), name)
		assert.False(t, kubeclient.IsTemporary(fmt.Errorf("applying: %w", err)), "%s, wrapped", name)
	}
}
