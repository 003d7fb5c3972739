package faultproxy

import (
	"encoding/json"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Fault is a way for a request to fail.
type Fault string

// The faults.
const (
	None            Fault = ""
	TooManyRequests Fault = "429"         // with Retry-After: 1
	ServerError     Fault = "500"         // as a Status
	DropBefore      Fault = "drop before" // the connection closes, and the server sees nothing
	DropAfter       Fault = "drop after"  // the server does the work, then the connection closes
)

// Rates are the shares of requests, from 0 to 1, that meet each fault.
type Rates struct {
	TooManyRequests, ServerError, DropBefore, DropAfter float64
}

// pick maps a number from [0, 1) to a fault.
func (r Rates) pick(draw float64) Fault {
	switch {
	case draw < r.TooManyRequests:
		return TooManyRequests
	case draw < r.TooManyRequests+r.ServerError:
		return ServerError
	case draw < r.TooManyRequests+r.ServerError+r.DropBefore:
		return DropBefore
	case draw < r.TooManyRequests+r.ServerError+r.DropBefore+r.DropAfter:
		return DropAfter
	default:
		return None
	}
}

// lostAnswer is a fault that takes the place of the server's answer.
type lostAnswer Fault

func (l lostAnswer) Error() string { return "injected fault: " + string(l) }

func (p *Proxy) fail(w http.ResponseWriter, _ *http.Request, err error) {
	if lost, ok := errors.AsType[lostAnswer](err); ok {
		p.inject(w, Fault(lost))
		return
	}
	panic(http.ErrAbortHandler) // the server is really away, and the client should feel that
}

func (p *Proxy) inject(w http.ResponseWriter, fault Fault) {
	p.count(fault)
	switch fault {
	case TooManyRequests:
		w.Header().Set("Retry-After", "1")
		writeStatus(w, apierrors.NewTooManyRequests("injected fault: too many requests", 1))
	case ServerError:
		writeStatus(w, apierrors.NewInternalError(errors.New("injected fault")))
	default:
		panic(http.ErrAbortHandler) // net/http's way to close a connection without an answer
	}
}

func writeStatus(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // the client may have been killed
}
