package kubeclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// NotServedError says that the cluster does not offer a kind, or not in the version asked for.
type NotServedError struct {
	Kind schema.GroupVersionKind
	// Versions are those in which the kind is served.
	Versions []string
	// Broken is set if the kind's API group did not answer, so that its objects may well exist.
	Broken bool
}

func (e *NotServedError) Error() string {
	switch {
	case e.Broken:
		return fmt.Sprintf("the API group %s does not answer", e.Kind.Group)
	case len(e.Versions) > 0:
		return fmt.Sprintf("the cluster serves %s as %s, not as %s", e.Kind.GroupKind(), strings.Join(e.Versions, ", "), e.Kind.Version)
	}
	return fmt.Sprintf("the cluster does not serve the kind %s", e.Kind.GroupKind())
}

var errDropped = errors.New("the connection was dropped")

// temporary marks an error as worth a retry, whatever it wraps.
type temporary struct{ error }

func (e temporary) Unwrap() error { return e.error }

// IsTemporary reports whether the same request may succeed later: after a 429, a server fault, a lost connection,
// a stale resource version, an unreachable webhook, or for a kind that is not served yet.
func IsTemporary(err error) bool {
	if is[exhausted](err) || is[fenced](err) {
		return false
	}
	if is[temporary](err) || is[*NotServedError](err) {
		return true
	}
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return isLostConnection(err)
	}
	switch code := status.Status().Code; {
	case isDenial(err), IsSchemaViolation(err), NeedsMigration(err):
		return false
	case code == http.StatusConflict:
		return apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	case code == http.StatusForbidden:
		return isSettling(err)
	default:
		return code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500
	}
}

// IsSchemaViolation reports whether an apply named an unknown field or gave one the wrong type.
// The API server answers that with a 500, and may quote the value.
func IsSchemaViolation(err error) bool {
	return err != nil && strings.Contains(err.Error(), "failed to create typed patch object")
}

// isDenial reports a webhook's verdict, which comes with whatever code the webhook chose.
func isDenial(err error) bool {
	return strings.Contains(err.Error(), "denied the request")
}

// isSettling reports the refusals that admission gives while a controller catches up with a new namespace.
func isSettling(err error) bool {
	text := err.Error()
	return strings.Contains(text, "status unknown for quota") ||
		strings.Contains(text, "not yet ready to handle request") ||
		strings.Contains(text, "error looking up service account") && strings.Contains(text, `"default" not found`)
}

func isLostConnection(err error) bool {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" // a TLS alert: our certificate was refused
	}
	return errors.Is(err, errDropped) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded) ||
		utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) || utilnet.IsTimeout(err) ||
		err != nil && (strings.Contains(err.Error(), "http2: ") || strings.Contains(err.Error(), "stream error: ") ||
			strings.Contains(err.Error(), "server closed idle connection"))
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
