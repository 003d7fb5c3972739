package preflight

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/parallel"
	"example.com/installer/internal/plan"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

// schemas finds unknown fields, wrong types and invalid values, which the server would only refuse when their phase has come.
func (c *Check) schemas(ctx context.Context) ([]error, error) {
	writes := c.writes()
	crds := map[schema.GroupKind]*unstructured.Unstructured{}
	for _, action := range writes {
		if _, known := crds[action.GroupKind()]; !known {
			crd, err := c.crdOf(ctx, action.GroupKind())
			if err != nil {
				return nil, err
			}
			crds[action.GroupKind()] = crd
		}
	}
	var found sync.Map
	err := parallel.Each(ctx, writes, func(action *plan.Action) error {
		if problem := manifests.Validate(action.Object.Object, crds[action.GroupKind()]); problem != nil && !c.serverAccepts(ctx, action) {
			found.Store(action, problem)
		} else if problem := c.invalidity(ctx, action); problem != nil {
			found.Store(action, problem)
		}
		return nil
	})
	var problems []error
	for _, action := range writes {
		if problem, ok := found.Load(action); ok {
			problems = append(problems, problem.(error))
		}
	}
	return problems, err
}

// crdOf returns the CRD that a kind will have when its objects are applied, or nil if there is none to be seen.
func (c *Check) crdOf(ctx context.Context, kind schema.GroupKind) (*unstructured.Unstructured, error) {
	if _, builtIn := manifests.BuiltIn(kind); builtIn {
		return nil, nil
	}
	if crd := c.Input.CRD(kind); crd != nil {
		return crd, nil
	}
	resource, notServed := c.Catalog.Find(kind.WithVersion(""))
	crds, err := c.Catalog.Find(kinds.CRD.WithVersion("v1"))
	if notServed != nil || err != nil {
		return nil, err
	}
	crd, err := c.Client.Get(ctx, crds, "", resource.GroupResource().String())
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return crd, err
}

// serverAccepts gives the cluster the last word on a built-in kind, of which it may know fields that we do not.
func (c *Check) serverAccepts(ctx context.Context, action *plan.Action) bool {
	_, builtIn := manifests.BuiltIn(action.GroupKind())
	if _, err := c.Catalog.Find(action.Object.GroupVersionKind()); err != nil || !builtIn {
		return false
	}
	err := c.rehearse(ctx, action)
	return err == nil || apierrors.IsNotFound(err) // the schema is checked before the namespace
}

func (c *Check) rehearse(ctx context.Context, action *plan.Action) error {
	options := kubeclient.WriteOptions{Manager: plan.Manager(c.Input.Name, action.Entry), Force: true, DryRun: true}
	_, err := c.Client.Apply(ctx, action.Object.Unstructured, options)
	return err
}
