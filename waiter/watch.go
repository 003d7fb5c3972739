package waiter

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/installer/kubeclient"
)

// watcher keeps a mirror current. It is the one primitive that all gates stand on.
type watcher struct {
	client  *kubeclient.Client
	mirror  *mirror
	version string // where the next watch starts; empty if a list must come first
	worked  bool   // the server has answered before, so that a refusal may be that of a restarting one
}

// run outlasts every outage. It ends with ctx, or when the server refuses from the start.
func (w *watcher) run(ctx context.Context) {
	var attempts pace
	for attempts.wait(ctx) == nil {
		began := time.Now()
		err := w.session(ctx)
		if apierrors.IsNotFound(err) { // the kind, or this version of it, has been withdrawn
			_, _ = w.client.Rediscover(ctx)
		} else if err != nil && ctx.Err() == nil && !w.worked && !mayPass(err) {
			w.mirror.giveUp(err)
			return
		}
		if err == nil && time.Since(began) > longestPause {
			attempts = pace{}
		}
	}
}

// session lists if need be, and then watches until the stream ends.
func (w *watcher) session(ctx context.Context) error {
	resource, err := resolve(ctx, w.client, w.mirror.scope.kind)
	if missing, ok := errors.AsType[*kubeclient.NotServedError](err); ok && !missing.Broken {
		w.version = ""
		w.mirror.replace(nil)
		return nil
	}
	if err != nil {
		return w.note(ctx, err)
	}
	if w.version == "" {
		if err := w.list(ctx, resource); err != nil {
			return err
		}
	}
	if !slices.Contains(resource.Verbs, "watch") {
		w.version = "" // some aggregated APIs can only be polled
		return nil
	}
	return w.watch(ctx, resource)
}

func (w *watcher) list(ctx context.Context, resource kubeclient.Resource) error {
	list, err := kubeclient.Call(ctx, w.client, func(attempt context.Context) (*objectList, error) {
		list, err := fetchList(attempt, w.client, resource, w.mirror.scope)
		return list, w.note(ctx, err)
	})
	if err == nil {
		w.version, w.worked = list.version, true
		w.mirror.replace(list.objects)
	}
	return err
}

func (w *watcher) watch(ctx context.Context, resource kubeclient.Resource) error {
	var stream io.ReadCloser
	err := w.client.Try(ctx, func(ctx context.Context) (err error) {
		stream, err = openWatch(ctx, w.client, resource, w.mirror.scope, w.version)
		if needsList(err) {
			w.version = ""
			return nil
		}
		return w.note(ctx, err)
	})
	if err != nil || stream == nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	w.worked = true
	for event, object := range events(stream, resource) {
		w.handle(event, object)
	}
	return nil
}

func (w *watcher) handle(event watch.EventType, object *unstructured.Unstructured) {
	if event == watch.Error { // nearly always a 410: the history that we ask for is gone
		w.version = ""
		return
	}
	w.version = object.GetResourceVersion()
	if event != watch.Bookmark {
		w.mirror.observe(object, event == watch.Deleted)
	}
}

// note shows an error to the mirror's readers while it is still being retried.
func (w *watcher) note(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		w.mirror.setTrouble(err)
	}
	return err
}

// needsList reports whether a list may succeed where this watch cannot.
func needsList(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.IsTimeout(err) ||
		apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)
}
