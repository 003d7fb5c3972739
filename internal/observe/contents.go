package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
)

// Contents lists what would be deleted along with a CRD or a namespace.
// The excused API groups are served by what is being removed, so it does not matter if they are down.
func (o *Observer) Contents(ctx context.Context, holder *unstructured.Unstructured, excused []string) plan.Listing {
	if definition, ok := objects.Defines(holder); ok {
		return o.instances(ctx, holder, definition)
	}
	for _, group := range o.catalog.BrokenGroups() {
		if !slices.Contains(excused, group) {
			return plan.Listing{Err: fmt.Errorf("the API group %s does not answer", group)}
		}
	}
	var all plan.Listing
	var mu sync.Mutex
	var reading sync.WaitGroup
	for _, resource := range o.catalog.Preferred() {
		if !resource.Namespaced || resource.Kind == "Event" || !slices.Contains(resource.Verbs, "list") || !slices.Contains(resource.Verbs, "delete") {
			continue
		}
		reading.Go(func() {
			listed, err := o.client.List(ctx, resource, kubeclient.ListOptions{Namespace: holder.GetName(), MetadataOnly: true})
			mu.Lock()
			defer mu.Unlock()
			all.Objects = append(all.Objects, listed...)
			if err != nil && !apierrors.IsNotFound(err) && !slices.Contains(excused, resource.Group) { // 404: its CRD has just gone
				all.Err = err
			}
		})
	}
	reading.Wait()
	return all
}

// instances goes by the CRD and not by discovery, which lags behind it.
func (o *Observer) instances(ctx context.Context, crd *unstructured.Unstructured, definition objects.Definition) plan.Listing {
	if len(definition.Served) == 0 {
		return plan.Listing{Err: errors.New("it serves no version")}
	}
	version := definition.Served[0]
	if slices.Contains(definition.Served, definition.Storage) {
		version = definition.Storage // needs no conversion webhook
	}
	resource := kubeclient.Resource{
		GroupVersionResource: definition.Kind.WithVersion(version).GroupVersion().WithResource(definition.Plural),
		Kind:                 definition.Kind.Kind,
		Namespaced:           definition.Namespaced,
	}
	listed, err := o.client.List(ctx, resource, kubeclient.ListOptions{MetadataOnly: true})
	if apierrors.IsNotFound(err) && !plan.HasCondition(crd, "Established") {
		err = nil
	}
	return plan.Listing{Objects: listed, Err: err}
}

// unserved marks as unreadable the objects of a kind that is not served although its CRD is there: they are still stored.
func (o *Observer) unserved(ctx context.Context, entries []record.Entry) error {
	resource, err := o.catalog.Find(kinds.CRD.WithVersion("v1"))
	if err != nil || len(o.live.Unserved) == 0 {
		return err
	}
	crds, err := o.client.List(ctx, resource, kubeclient.ListOptions{MetadataOnly: true})
	for _, listed := range crds {
		_, group, _ := strings.Cut(listed.GetName(), ".")
		if listed.GetDeletionTimestamp() != nil ||
			!slices.ContainsFunc(entries, func(entry record.Entry) bool { return entry.Group == group && o.live.Unserved[entry.GroupKind()] }) {
			continue
		}
		crd, err := o.client.Get(ctx, resource, "", listed.GetName())
		if err != nil {
			return err
		}
		if crd == nil || !plan.HasCondition(crd, "Established") {
			continue
		}
		definition, _ := objects.Defines(crd)
		for _, entry := range entries {
			if entry.GroupKind() == definition.Kind && o.live.Unserved[definition.Kind] {
				o.live.Unreadable[entry.ID] = &kubeclient.NotServedError{Kind: definition.Kind.WithVersion(entry.Version)}
			}
		}
	}
	return fatal(resource, err)
}
