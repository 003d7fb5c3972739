// Package observe reads the live state that a plan is made from, with requests that grow with kinds, not objects.
// It writes nothing, and never takes a failed read for absence.
package observe

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/desired"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// Observer gathers the live state of one installation.
type Observer struct {
	client       *kubeclient.Client
	catalog      *kubeclient.Catalog
	installation string

	mu   sync.Mutex
	live *plan.Live
}

// New returns an observer that has seen nothing yet.
func New(client *kubeclient.Client, catalog *kubeclient.Catalog, installation string) *Observer {
	live := &plan.Live{
		Objects:       map[manifests.ID]*unstructured.Unstructured{},
		Unreadable:    map[manifests.ID]error{},
		Unserved:      map[schema.GroupKind]bool{},
		ClusterScoped: map[schema.GroupKind]bool{},
		Autoscaled:    map[manifests.ID]bool{},
		Claims:        map[string]plan.Listing{},
		Contents:      map[manifests.ID]plan.Listing{},
	}
	for _, resource := range catalog.Preferred() {
		live.ClusterScoped[resource.GroupVersionKind().GroupKind()] = !resource.Namespaced
	}
	return &Observer{client: client, catalog: catalog, installation: installation, live: live}
}

// Input reads what plan.Init needs. Of the autoscalers, those that the input has count as it has them,
// and those among the entries that the run prunes do not count.
func (o *Observer) Input(ctx context.Context, input *desired.Installation, pruned ...record.Entry) (*plan.Live, error) {
	namespaces, wanted := versions{}, versions{}
	scalable, stateful := names{}, names{}
	for _, object := range input.Objects {
		kind := object.ID.GroupKind()
		if kind == kinds.Namespace {
			namespaces[object.ID] = "v1"
			continue
		}
		wanted[object.ID] = object.GroupVersionKind().Version
		if object.ID.Namespace == "" {
			continue
		}
		namespaces[namespaceID(object.ID.Namespace)] = "v1"
		if _, isWorkload := objects.PodTemplatePath(kind); isWorkload || has(object, "spec", "replicas") {
			scalable[object.ID.Namespace] = true
		}
		if kind == kinds.StatefulSet {
			stateful[object.ID.Namespace] = true
		}
	}
	// Namespaces come first: what would be in an absent one need not be looked for.
	if err := o.objects(ctx, namespaces); err != nil {
		return nil, err
	}
	for id := range wanted {
		if o.isAbsent(id.Namespace) {
			delete(wanted, id)
			delete(scalable, id.Namespace)
			delete(stateful, id.Namespace)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return o.objects(ctx, wanted) })
	group.Go(func() error {
		return o.autoscalers(ctx, scalable, func(autoscaler *unstructured.Unstructured) bool {
			id := manifests.IDOf(autoscaler)
			going := slices.ContainsFunc(pruned, func(entry record.Entry) bool { return entry.ID == id && !entry.Keep }) && !marks.Kept(autoscaler)
			return marks.Owner(autoscaler) != o.installation || input.Object(id) == nil && !going
		})
	})
	group.Go(func() error { return o.claims(ctx, stateful) })
	return o.live, group.Wait()
}

// Recorded reads the objects of a record's entries, in the recorded version if that is still served.
func (o *Observer) Recorded(ctx context.Context, entries []record.Entry) (*plan.Live, error) {
	wanted := versions{}
	for _, entry := range entries {
		wanted[entry.ID] = entry.Version
	}
	return o.live, o.objects(ctx, wanted)
}

// Leaving reads what plan.Removal needs.
func (o *Observer) Leaving(ctx context.Context, entries []record.Entry, mode plan.Mode) (*plan.Live, error) {
	if _, err := o.Recorded(ctx, entries); err != nil || mode == plan.Orphaning {
		return o.live, err
	}
	if err := o.unserved(ctx, entries); err != nil {
		return nil, err
	}
	stateful := names{}
	var holders []*unstructured.Unstructured
	var ownGroups []string
	for _, entry := range entries {
		if entry.Generated || entry.Claims != nil {
			stateful[entry.Namespace] = true
		}
		live, kind := o.live.Objects[entry.ID], entry.GroupKind()
		if live == nil || entry.Shared {
			continue
		}
		if kind == kinds.CRD || kind == kinds.Namespace && mode == plan.Purging {
			holders = append(holders, live)
		}
		if version, ok := objects.Serves(live); ok {
			ownGroups = append(ownGroups, version.Group)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return o.claims(ctx, stateful) })
	for _, holder := range holders {
		group.Go(func() error {
			listing := o.Contents(ctx, holder, ownGroups)
			o.note(func(live *plan.Live) { live.Contents[manifests.IDOf(holder)] = listing })
			return ctx.Err()
		})
	}
	return o.live, group.Wait()
}

func (o *Observer) autoscalers(ctx context.Context, namespaces names, counts func(*unstructured.Unstructured) bool) error {
	resource, err := o.catalog.Find(kinds.Autoscaler.WithVersion(""))
	if err != nil {
		return nil //nolint:nilerr // a cluster without the kind has no autoscalers
	}
	autoscalers, err := o.list(ctx, resource, namespaces, kubeclient.ListOptions{})
	if apierrors.IsForbidden(err) {
		return nil // the input's own autoscalers still count
	}
	for _, autoscaler := range autoscalers {
		if target, ok := plan.ScaleTarget(autoscaler); ok && counts(autoscaler) {
			o.note(func(live *plan.Live) { live.Autoscaled[target] = true })
		}
	}
	return err
}

func (o *Observer) claims(ctx context.Context, namespaces names) error {
	resource, err := o.catalog.Find(kinds.Claim.WithVersion("v1"))
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for namespace := range namespaces {
		group.Go(func() error {
			claims, err := o.client.List(ctx, resource, kubeclient.ListOptions{Namespace: namespace, MetadataOnly: true})
			o.note(func(live *plan.Live) { live.Claims[namespace] = plan.Listing{Objects: claims, Err: err} })
			return fatal(resource, err)
		})
	}
	return group.Wait()
}

func (o *Observer) note(change func(*plan.Live)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change(o.live)
}

func (o *Observer) isAbsent(namespace string) bool {
	id := namespaceID(namespace)
	return namespace != "" && o.live.Objects[id] == nil && o.live.Unreadable[id] == nil
}

// fatal returns a read's error if no plan can be made without that read. A missing permission is for preflight to
// report, and a custom kind may be unreadable because of the very backend that this run is about to repair.
func fatal(resource kubeclient.Resource, err error) error {
	_, builtIn := manifests.BuiltIn(resource.GroupVersionKind().GroupKind())
	if apierrors.IsForbidden(err) || !builtIn && !errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func namespaceID(name string) manifests.ID { return manifests.NewID(kinds.Namespace, "", name) }

func has(object *desired.Object, path ...string) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(object.Unstructured.Object, path...)
	return found
}
