package kubeclient

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

type discoveryCache struct {
	catalog atomic.Pointer[Catalog]
	mu      sync.Mutex   // held while fetching
	started atomic.Int64 // counts fetches
	fetched int64        // the number of the fetch that catalog came from
}

// Discover returns what the cluster serves. All users of the client share one answer until Rediscover.
func (c *Client) Discover(ctx context.Context) (*Catalog, error) {
	if catalog := c.discovery.catalog.Load(); catalog != nil {
		return catalog, nil
	}
	return c.discoverAfter(ctx, 0)
}

// Rediscover returns a catalog that is no older than the call. Concurrent callers share their requests.
func (c *Client) Rediscover(ctx context.Context) (*Catalog, error) {
	return c.discoverAfter(ctx, c.discovery.started.Load())
}

// Resource finds a kind, and asks the cluster once more if the shared catalog lacks it.
func (c *Client) Resource(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	catalog, err := c.Discover(ctx)
	if err != nil {
		return Resource{}, err
	}
	if resource, err := catalog.Find(kind); err == nil {
		return resource, nil
	}
	if catalog, err = c.Rediscover(ctx); err != nil {
		return Resource{}, err
	}
	return catalog.Find(kind)
}

func (c *Client) discoverAfter(ctx context.Context, stale int64) (*Catalog, error) {
	cache := &c.discovery
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.fetched > stale {
		return cache.catalog.Load(), nil
	}
	number := cache.started.Add(1)
	catalog, err := Call(ctx, c, c.fetchCatalog)
	if err != nil {
		return nil, fmt.Errorf("discovering the cluster's kinds: %w", err)
	}
	cache.fetched = number
	cache.catalog.Store(catalog)
	return catalog, nil
}

func (c *Client) fetchCatalog(ctx context.Context) (*Catalog, error) {
	client := discovery.NewDiscoveryClient(c.typed.Discovery().RESTClient())
	groups, lists, failed, err := client.GroupsAndMaybeResourcesWithContext(ctx)
	if err != nil {
		return nil, err
	}
	catalog := &Catalog{served: map[schema.GroupKind][]Resource{}, broken: map[schema.GroupVersion]bool{}}
	for version := range failed {
		catalog.broken[version] = true
	}
	aggregated := lists != nil
	for _, group := range groups.Groups {
		for _, offered := range group.Versions {
			version := schema.GroupVersion{Group: group.Name, Version: offered.Version}
			list := lists[version]
			if !aggregated { // a proxy or an old server: one request for each version
				if list, err = client.ServerResourcesForGroupVersionWithContext(ctx, version.String()); err != nil {
					catalog.broken[version] = true
					continue
				}
			}
			if list != nil {
				catalog.add(version, list.APIResources)
			}
		}
	}
	return catalog, ctx.Err()
}

func (c *Catalog) add(version schema.GroupVersion, resources []metav1.APIResource) {
	c.listed = append(c.listed, version)
	for _, resource := range resources {
		if strings.Contains(resource.Name, "/") {
			continue
		}
		kind := version.WithKind(resource.Kind).GroupKind()
		if c.served[kind] == nil {
			c.kinds = append(c.kinds, kind)
		}
		c.served[kind] = append(c.served[kind], Resource{
			GroupVersionResource: version.WithResource(resource.Name),
			Kind:                 resource.Kind,
			Namespaced:           resource.Namespaced,
			Verbs:                resource.Verbs,
			aliases:              append([]string{resource.SingularName}, resource.ShortNames...),
		})
	}
}
