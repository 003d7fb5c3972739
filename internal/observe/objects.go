package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

const (
	// Up to fewObjects of a kind are read one by one, which spares the server a scan.
	fewObjects = 3
	// Up to fewNamespaces are listed one by one, since the rest of the cluster may be much larger.
	fewNamespaces = 3
)

type (
	// versions holds the API version in which to read each object.
	versions map[manifests.ID]string
	names    map[string]bool
)

func (o *Observer) objects(ctx context.Context, wanted versions) error {
	byKind := map[schema.GroupVersionKind][]manifests.ID{}
	for id, version := range wanted {
		kind := id.GroupKind().WithVersion(version)
		byKind[kind] = append(byKind[kind], id)
	}
	group, ctx := errgroup.WithContext(ctx)
	for kind, ids := range byKind {
		group.Go(func() error {
			if err := o.kind(ctx, kind, ids); err != nil {
				return fmt.Errorf("reading the objects of the kind %s: %w", kind.GroupKind(), errors.Join(err, context.Cause(ctx)))
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (o *Observer) kind(ctx context.Context, kind schema.GroupVersionKind, ids []manifests.ID) error {
	resource, err := o.catalog.Find(kind)
	if err != nil {
		resource, err = o.catalog.Find(kind.GroupKind().WithVersion(""))
	}
	if missing, ok := errors.AsType[*kubeclient.NotServedError](err); ok {
		if missing.Broken {
			o.unreadable(ids, err)
		} else {
			o.note(func(live *plan.Live) { live.Unserved[kind.GroupKind()] = true })
		}
		return nil
	}
	// An identity of the wrong scope was made while the kind was not known, and names nothing.
	ids = slices.DeleteFunc(ids, func(id manifests.ID) bool { return resource.Namespaced == (id.Namespace == "") })

	if len(ids) > fewObjects {
		ids, err = o.narrow(ctx, resource, ids)
	}
	if err != nil && !apierrors.IsForbidden(err) {
		o.unreadable(ids, err)
		return fatal(resource, err)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, id := range ids {
		group.Go(func() error {
			object, err := o.client.Get(ctx, resource, id.Namespace, id.Name)
			if err != nil {
				o.unreadable([]manifests.ID{id}, err)
			} else if object != nil {
				o.note(func(live *plan.Live) { live.Objects[id] = object })
			}
			return fatal(resource, err)
		})
	}
	return group.Wait()
}

// narrow settles as many objects as it can with lists, and returns those that are left to be read one by one.
func (o *Observer) narrow(ctx context.Context, resource kubeclient.Resource, ids []manifests.ID) ([]manifests.ID, error) {
	ours, err := o.index(ctx, resource, ids, kubeclient.ListOptions{Labels: marks.OwnerLabel + "=" + o.installation})
	if err != nil {
		return ids, err
	}
	o.note(func(live *plan.Live) {
		ids = slices.DeleteFunc(ids, func(id manifests.ID) bool {
			if ours[id] != nil {
				live.Objects[id] = ours[id]
			}
			return ours[id] != nil
		})
	})
	if len(ids) <= fewObjects {
		return ids, nil
	}
	existing, err := o.index(ctx, resource, ids, kubeclient.ListOptions{MetadataOnly: true})
	if err != nil {
		return ids, err
	}
	return slices.DeleteFunc(ids, func(id manifests.ID) bool { return existing[id] == nil }), nil
}

// index lists a resource in the namespaces of the given objects.
func (o *Observer) index(ctx context.Context, resource kubeclient.Resource, ids []manifests.ID, options kubeclient.ListOptions,
) (map[manifests.ID]*unstructured.Unstructured, error) {
	namespaces := names{}
	for _, id := range ids {
		namespaces[id.Namespace] = true
	}
	listed, err := o.list(ctx, resource, namespaces, options)
	byID := make(map[manifests.ID]*unstructured.Unstructured, len(listed))
	for _, object := range listed {
		byID[manifests.IDOf(object)] = object
	}
	return byID, err
}

// list returns a resource's objects in the namespaces, and perhaps in others.
func (o *Observer) list(ctx context.Context, resource kubeclient.Resource, namespaces names, options kubeclient.ListOptions,
) ([]*unstructured.Unstructured, error) {
	if len(namespaces) > fewNamespaces {
		if listed, err := o.client.List(ctx, resource, options); !apierrors.IsForbidden(err) {
			return listed, err
		}
	}
	var all []*unstructured.Unstructured
	var mu sync.Mutex
	var group errgroup.Group
	for namespace := range namespaces {
		group.Go(func() error {
			options := options
			options.Namespace = namespace
			listed, err := o.client.List(ctx, resource, options)
			mu.Lock()
			defer mu.Unlock()
			all = append(all, listed...)
			return err
		})
	}
	err := group.Wait()
	return all, err
}

func (o *Observer) unreadable(ids []manifests.ID, err error) {
	o.note(func(live *plan.Live) {
		for _, id := range ids {
			live.Unreadable[id] = err
		}
	})
}
