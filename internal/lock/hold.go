package lock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/installer/internal/marks"
	"example.com/installer/kubeclient"
)

// ErrLost says that the lock was taken over or deleted during a run.
var ErrLost = errors.New("this run lost its lock")

var errReleased = errors.New("the lock is released")

// Hold is a lock that this run has taken.
type Hold struct {
	lock     *Lock
	patience time.Duration
	lease    *coordinationv1.Lease // belongs to keep until it is done

	held context.Context // ends when the lock is lost or released
	end  context.CancelCauseFunc
	done chan struct{}

	mu      sync.Mutex
	until   time.Time     // writes may be sent before this
	renewed chan struct{} // closed at the next renewal
}

func hold(ctx context.Context, lock *Lock, lease *coordinationv1.Lease, sent time.Time, patience time.Duration) *Hold {
	h := &Hold{
		lock: lock, patience: patience, lease: lease,
		done: make(chan struct{}), until: sent.Add(writeWindow), renewed: make(chan struct{}),
	}
	// An interrupted run still saves its record, so the lock outlives ctx.
	h.held, h.end = context.WithCancelCause(kubeclient.Unfenced(context.WithoutCancel(ctx)))
	lock.client.SetFence(h.fence)
	go h.keep()
	return h
}

// Guard returns a context that also ends, with ErrLost, when the lock is lost.
func (h *Hold) Guard(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(h.held, func() { cancel(context.Cause(h.held)) })
	return ctx, func() { stop(); cancel(nil) }
}

// Release gives the lock up. The client writes nothing afterwards.
func (h *Hold) Release(ctx context.Context) error {
	h.end(errReleased)
	<-h.done
	if errors.Is(context.Cause(h.held), ErrLost) {
		return nil
	}
	err := h.lock.client.Try(kubeclient.Unfenced(ctx), func(ctx context.Context) error {
		return h.change(ctx, func(lease *coordinationv1.Lease) error {
			unchanged := &metav1.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion}
			return h.lock.leases.Delete(ctx, lease.Name, metav1.DeleteOptions{Preconditions: unchanged})
		})
	})
	if err != nil && !errors.Is(err, ErrLost) {
		return fmt.Errorf("releasing the lock: %w", err)
	}
	return nil
}

// keep renews the Lease for as long as it is ours, through outages of any length.
func (h *Hold) keep() {
	defer close(h.done)
	for {
		select {
		case <-h.held.Done():
			return
		case <-time.After(renewEvery):
		}
		ctx, cancel := context.WithTimeout(h.held, writeWindow)
		err := kubeclient.TryRunCommand(ctx, kubeclient.Retry{Retries: 4}, h.renew)
		cancel()
		if errors.Is(err, ErrLost) {
			h.end(err)
		}
	}
}

func (h *Hold) renew(ctx context.Context) error {
	sent := time.Now()
	return h.change(ctx, func(lease *coordinationv1.Lease) error {
		lease.Spec.RenewTime = new(metav1.NowMicro())
		lease, err := h.lock.leases.Update(ctx, lease, metav1.UpdateOptions{FieldManager: marks.Manager})
		if err != nil {
			return err
		}
		h.lease = lease
		h.mu.Lock()
		defer h.mu.Unlock()
		close(h.renewed)
		h.until, h.renewed = sent.Add(writeWindow), make(chan struct{})
		return nil
	})
}

// change makes a conditional write to the Lease. After a conflict it finds out whose the Lease is now.
func (h *Hold) change(ctx context.Context, write func(*coordinationv1.Lease) error) error {
	err := write(h.lease.DeepCopy())
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return err
	}
	current, _, readErr := h.lock.read(ctx)
	switch {
	case readErr != nil:
		return readErr
	case current == nil:
		return fmt.Errorf("%w: someone deleted the Lease", ErrLost)
	case holderOf(current) != h.lock.identity:
		return fmt.Errorf("%w to %s", ErrLost, holderOf(current))
	}
	h.lease = current
	return err
}

// fence lets a write pass while the lock is certainly ours, and holds it back while that is in doubt.
func (h *Hold) fence(ctx context.Context) error {
	for h.held.Err() == nil {
		h.mu.Lock()
		until, renewed := h.until, h.renewed
		h.mu.Unlock()
		// The monotonic clock stands still while a laptop sleeps, so the wall clock has to agree.
		if now := time.Now(); now.Before(until) && now.Round(0).Before(until.Round(0)) {
			return nil
		}
		select {
		case <-renewed:
		case <-h.held.Done():
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Until(until.Add(h.patience))):
			return fmt.Errorf("the lock could not be renewed for %s", h.patience)
		}
	}
	return context.Cause(h.held)
}
