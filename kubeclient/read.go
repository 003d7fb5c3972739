package kubeclient

import (
	"context"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

const pageSize = 2000

// Get returns an object, or nil if the server says that there is none. No other error counts as absence.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) (*unstructured.Unstructured, error) {
	object, err := c.do(ctx, func() *rest.Request { return c.request(http.MethodGet, resource, namespace, name) })
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// ListOptions narrow a List.
type ListOptions struct {
	// Namespace is empty for all of them.
	Namespace string
	// Labels is a label selector.
	Labels string
	// MetadataOnly leaves out all but apiVersion, kind and metadata.
	MetadataOnly bool
}

// List returns the objects of a resource, reading them page by page.
func (c *Client) List(ctx context.Context, resource Resource, options ListOptions) ([]*unstructured.Unstructured, error) {
	if options.MetadataOnly {
		ctx = context.WithValue(ctx, quietKey{}, true) // it may be a deprecated kind that the user never named
	}
	var objects []*unstructured.Unstructured
	for next := ""; ; {
		page, err := c.do(ctx, func() *rest.Request { return c.listRequest(resource, options, next) })
		if err != nil {
			return nil, err
		}
		items, _ := page.Object["items"].([]any)
		for _, item := range items {
			if content, ok := item.(map[string]any); ok {
				object := &unstructured.Unstructured{Object: content}
				object.SetGroupVersionKind(resource.GroupVersionKind())
				objects = append(objects, object)
			}
		}
		if next = page.GetContinue(); next == "" {
			return objects, nil
		}
	}
}

func (c *Client) listRequest(resource Resource, options ListOptions, next string) *rest.Request {
	request := c.request(http.MethodGet, resource, options.Namespace, "").Param("limit", strconv.Itoa(pageSize))
	if options.Labels != "" {
		request.Param("labelSelector", options.Labels)
	}
	if next != "" {
		request.Param("continue", next)
	}
	if options.MetadataOnly {
		request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
	}
	return request
}
