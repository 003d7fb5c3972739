// Package lock keeps runs of one installation apart, with a Lease.
//
// No clocks are compared between machines. A holder writes only within writeWindow of sending a renewal that
// succeeded, and another run takes over only after it has itself watched the Lease stand still for longer than that.
package lock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"example.com/installer/internal/marks"
	"example.com/installer/kubeclient"
)

const (
	renewEvery    = 2 * time.Second
	writeWindow   = 8 * time.Second
	takeoverAfter = 12 * time.Second
	lookEvery     = 500 * time.Millisecond
)

// ErrContended says that another run took the lock between Await and Acquire.
var ErrContended = errors.New("another run has just taken the lock")

// HeldError says that a living run holds the lock.
type HeldError struct {
	Installation string
	Holder       string
	Since        time.Time
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("another run is working on %s: %s, since %s", e.Installation, e.Holder, e.Since.Local().Format(time.DateTime))
}

// Lock is the lock of one installation in one cluster.
type Lock struct {
	client       *kubeclient.Client
	leases       typedv1.LeaseInterface
	installation string
	identity     string

	abandoned *coordinationv1.Lease // what Await found; nil if there was no Lease
}

// New returns the lock of an installation. The activity tells other users what its holder is doing.
func New(client *kubeclient.Client, namespace, installation, activity string) *Lock {
	who := "unknown"
	if current, err := user.Current(); err == nil {
		who = current.Username
	}
	host, _ := os.Hostname()
	return &Lock{
		client:       client,
		leases:       client.Typed().CoordinationV1().Leases(namespace),
		installation: installation,
		identity:     fmt.Sprintf("%s by %s@%s (pid %d, run %.6s)", activity, who, host, os.Getpid(), rand.Text()),
	}
}

func (l *Lock) name() string { return "installer." + l.installation }

// Holder returns who has the Lease, dead or alive, or "".
func (l *Lock) Holder(ctx context.Context) (string, error) {
	lease, _, err := l.read(ctx)
	return holderOf(lease), err
}

// Await returns once the lock is free or its holder is dead, and a *HeldError if the holder renews it.
// It calls waiting when it finds a holder, and writes nothing.
func (l *Lock) Await(ctx context.Context, waiting func(holder string)) error {
	var still time.Time
	for l.abandoned = nil; ; {
		lease, troubled, err := l.read(ctx)
		switch seen := l.abandoned; {
		case err != nil:
			return err
		case holderOf(lease) == "":
			l.abandoned = lease
			return nil
		case seen == nil:
			waiting(holderOf(lease))
			still = time.Now()
		case !lease.Spec.RenewTime.Equal(seen.Spec.RenewTime):
			return &HeldError{Installation: l.installation, Holder: holderOf(lease), Since: ptr.Deref(lease.Spec.AcquireTime, metav1.NowMicro()).Time}
		case troubled:
			still = time.Now() // the holder may have been cut off as well
		case time.Since(still) > takeoverAfter:
			l.abandoned = lease
			return nil
		}
		l.abandoned = lease
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(lookEvery):
		}
	}
}

// Abandoned returns the dead holder that Await found, or "".
func (l *Lock) Abandoned() string { return holderOf(l.abandoned) }

// Acquire takes the lock as Await found it, and fences the client's writes with it until Release.
// A write waits up to patience for a lock that cannot be renewed.
func (l *Lock) Acquire(ctx context.Context, patience time.Duration) (*Hold, error) {
	var sent time.Time
	lease, err := kubeclient.Call(kubeclient.Unfenced(ctx), l.client, func(ctx context.Context) (*coordinationv1.Lease, error) {
		if sent.IsZero() { // the first attempt may be the one that counted
			sent = time.Now()
		}
		return l.take(ctx)
	})
	if err != nil {
		return nil, fmt.Errorf("taking the lock of %s: %w", l.installation, err)
	}
	return hold(ctx, l, lease, sent, patience), nil
}

func (l *Lock) take(ctx context.Context) (taken *coordinationv1.Lease, err error) {
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: l.name()},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       &l.identity,
			LeaseDurationSeconds: new(int32(takeoverAfter.Seconds())),
			AcquireTime:          new(metav1.NowMicro()),
			RenewTime:            new(metav1.NowMicro()),
		},
	}
	if l.abandoned == nil {
		taken, err = l.leases.Create(ctx, lease, metav1.CreateOptions{FieldManager: marks.Manager})
	} else {
		lease.ResourceVersion, lease.UID = l.abandoned.ResourceVersion, l.abandoned.UID
		taken, err = l.leases.Update(ctx, lease, metav1.UpdateOptions{FieldManager: marks.Manager})
	}
	if !apierrors.IsAlreadyExists(err) && !apierrors.IsConflict(err) {
		return taken, err
	}
	// An earlier attempt of ours may have arrived although its answer did not.
	if taken, _, err = l.read(ctx); err == nil && holderOf(taken) != l.identity {
		return nil, ErrContended
	}
	return taken, err
}

// read returns the Lease or nil, and whether the API server was away for long enough to have stopped a renewal.
func (l *Lock) read(ctx context.Context) (lease *coordinationv1.Lease, troubled bool, err error) {
	start := time.Now()
	lease, err = kubeclient.Call(ctx, l.client, func(ctx context.Context) (*coordinationv1.Lease, error) {
		return l.leases.Get(ctx, l.name(), metav1.GetOptions{})
	})
	switch {
	case apierrors.IsNotFound(err):
		return nil, false, nil
	case err != nil:
		return nil, false, fmt.Errorf("reading the lock of %s: %w", l.installation, err)
	}
	return lease, time.Since(start) > 2*renewEvery, nil
}

func holderOf(lease *coordinationv1.Lease) string {
	if lease == nil {
		return ""
	}
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}
