// Package waiter holds the gates between phases: it waits until objects really work, and says why when they do not.
//
// A gate is a function from what the cluster shows to a verdict. It reads through a view, which watches whatever
// was read and has the gate judged again when that changes. No gate writes to the cluster.
package waiter

import (
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/kubeclient"
)

const defaultTimeout = 5 * time.Minute

// Waiter waits for things in one cluster. It is safe for concurrent calls.
//
// A wait returns an *Error if its time runs out or what it waits for cannot recover, an error that wraps
// context.Cause if its context ends, and the server's refusal if it is not allowed to look.
type Waiter struct {
	client   *kubeclient.Client
	progress func([]Pending)
	timeout  atomic.Int64

	reportsConditions memo[schema.GroupKind, map[string]bool] // by version
	bindsOnFirstUse   memo[string, bool]
}

// New returns a Waiter. While a call waits, progress, if not nil, is given all that is pending in that call whenever
// this changes, and finally nothing if the call succeeds. It runs on the goroutine of the call, so only concurrent
// calls run it concurrently. A call that is over within moments does not run it.
func New(client *kubeclient.Client, progress func([]Pending)) *Waiter {
	w := &Waiter{client: client, progress: progress}
	w.SetTimeout(defaultTimeout)
	return w
}

// SetTimeout bounds each later call. The default is five minutes, and a timeout that is not positive restores it.
func (w *Waiter) SetTimeout(timeout time.Duration) {
	if timeout <= 0 {
		timeout = defaultTimeout
	}
	w.timeout.Store(int64(timeout))
}

// Target is an object to wait for.
type Target struct {
	// Object is as the server last returned it: the answer of the apply, or an item of a recent list.
	Object *unstructured.Unstructured
	// Ready, if set, replaces the rule of the object's kind.
	Ready *Rule
	// Timeout, if set, replaces the waiter's.
	Timeout time.Duration
	// Changed says that this run wrote the object, so that its controller may not have seen it yet.
	Changed bool
	// Done, if set, is called once when the target is ready, on the goroutine of the wait.
	Done func()
}
