package kubeclient

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
)

// send makes one request about objects of a resource, within the client's concurrency, and decodes the answer.
func (c *Client) send(ctx context.Context, request *rest.Request) (*unstructured.Unstructured, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	result := request.MaxRetries(0).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	answer := &unstructured.Unstructured{}
	if err := json.Unmarshal(body, &answer.Object); err != nil {
		return nil, temporary{fmt.Errorf("reading the API server's answer: %w", err)}
	}
	return answer, nil
}

// do is send with retries. It builds the request anew for each attempt.
func (c *Client) do(ctx context.Context, build func() *rest.Request) (answer *unstructured.Unstructured, err error) {
	err = c.Try(ctx, func(ctx context.Context) (err error) {
		answer, err = c.send(ctx, build())
		return err
	})
	return answer, err
}

func (c *Client) request(verb string, resource Resource, namespace, name string) *rest.Request {
	request := c.raw.Verb(verb).AbsPath("/apis", resource.Group, resource.Version)
	if resource.Group == "" {
		request.AbsPath("/api", resource.Version)
	}
	request.NamespaceIfScoped(namespace, resource.Namespaced && namespace != "").Resource(resource.Resource)
	if name != "" {
		request.Name(name)
	}
	return request.SetHeader("Accept", "application/json")
}

// isUnknownPath tells the 404 for a kind that is not served from the one for a missing object or namespace.
func isUnknownPath(err error) bool {
	return apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err)
}
