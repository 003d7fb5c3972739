package engine

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/installer/internal/config"
	"example.com/installer/internal/desired"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/parallel"
	"example.com/installer/internal/secrets"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
	"example.com/installer/phases"
	"example.com/installer/waiter"
)

// build makes the objects of an input. The catalog is nil where there is no cluster.
func (e *Engine) build(ctx context.Context, in *input, resolved *config.Installation, generation secrets.Inputs, catalog *kubeclient.Catalog,
) (*desired.Installation, error) {
	generation.Now, generation.LookupEnv = time.Now(), os.LookupEnv
	material, err := secrets.Generate(resolved.Components, generation)
	if err != nil {
		return nil, outcome.Refuse(err)
	}
	e.Masker.Add(material.Sensitive()...)
	inputs := desired.Inputs{
		Config: resolved, Reader: in.reader, Material: material, Phases: phases.WithObjects(),
		CheckRule: func(expression string) error {
			_, err := waiter.CompileRule(expression)
			return err
		},
	}
	if catalog != nil {
		inputs.Scope = func(kind schema.GroupKind) (namespaced, known bool) {
			resource, err := catalog.Find(kind.WithVersion(""))
			return resource.Namespaced, err == nil
		}
	}
	built, err := desired.Build(ctx, inputs)
	if err != nil {
		return nil, outcome.Refuse(err)
	}
	e.Masker.Allow(built.Name)
	e.Masker.Allow(built.Graph().Names...)
	for _, object := range built.Objects {
		e.maskValuesOf(object.Unstructured)
	}
	for _, warning := range built.Warnings {
		e.Journal.Warnf("%s", warning)
	}
	e.Journal.Describe(func(result *outcome.Result) { result.Version, result.Namespace = built.Version, built.Namespace })
	return built, nil
}

// build makes the objects of an input for this cluster, with the generated Secrets that it holds.
// If lenient, the objects are only to be recognised, and a secret's missing source does not matter.
func (s *session) build(ctx context.Context, in *input, lenient bool) (*desired.Installation, *kubeclient.Catalog, error) {
	resolved, err := in.resolve(s.past, s.contextNamespace)
	if err != nil {
		return nil, nil, err
	}
	catalog, err := s.client.Discover(ctx)
	if err != nil {
		return nil, nil, err
	}
	stored, err := s.storedSecrets(ctx, secrets.IDs(resolved.Components))
	if err != nil {
		return nil, nil, err
	}
	built, err := s.Engine.build(ctx, in, resolved, secrets.Inputs{Stored: stored, Lenient: lenient || len(s.denied) > 0}, catalog)
	return built, catalog, err
}

func (s *session) storedSecrets(ctx context.Context, ids []manifests.ID) (map[manifests.ID]*corev1.Secret, error) {
	resource, err := s.client.Resource(ctx, kinds.Secret.WithVersion("v1"))
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	stored := map[manifests.ID]*corev1.Secret{}
	return stored, parallel.Each(ctx, ids, func(id manifests.ID) error {
		live, err := s.client.Get(ctx, resource, id.Namespace, id.Name)
		mu.Lock()
		defer mu.Unlock()
		if live != nil {
			stored[id], err = objects.As[corev1.Secret](live)
		}
		if err != nil {
			return s.tolerate(fmt.Errorf("reading %s: %w", id, err))
		}
		return nil
	})
}
