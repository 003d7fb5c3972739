package kubeclient

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// WriteOptions say how an object is written.
type WriteOptions struct {
	// Manager is the field manager.
	Manager string
	// Force lets an apply take fields from other managers. Without it, see Conflicts.
	Force bool
	// DryRun has the server check the write and return its result, and store nothing.
	DryRun bool
	// Once makes a single attempt, for a dry run whose answer is not worth waiting for.
	Once bool
}

// Apply is a server-side apply with strict field validation. It returns the object as stored.
// If object has a resource version or UID and that is stale, the conflict is returned for the caller to read afresh.
func (c *Client) Apply(ctx context.Context, object *unstructured.Unstructured, options WriteOptions) (*unstructured.Unstructured, error) {
	for {
		stored, err := c.write(ctx, object, options, func(resource Resource) *rest.Request {
			return c.request(http.MethodPatch, resource, object.GetNamespace(), object.GetName()).
				SetHeader("Content-Type", string(types.ApplyPatchType)).Param("force", strconv.FormatBool(options.Force))
		})
		lost := lostVersion(err)
		if lost == "" || lost == object.GetAPIVersion() || options.DryRun {
			return stored, err
		}
		if moved, failure := c.migrateManagers(ctx, object, lost); failure != nil || !moved {
			return nil, errors.Join(err, failure)
		}
	}
}

// Create makes an object that must not exist yet.
func (c *Client) Create(ctx context.Context, object *unstructured.Unstructured, options WriteOptions) (*unstructured.Unstructured, error) {
	return c.write(ctx, object, options, func(resource Resource) *rest.Request {
		return c.request(http.MethodPost, resource, object.GetNamespace(), "").SetHeader("Content-Type", "application/json")
	})
}

// Update overwrites an object, on the same terms as Apply.
func (c *Client) Update(ctx context.Context, object *unstructured.Unstructured, options WriteOptions) (*unstructured.Unstructured, error) {
	return c.write(ctx, object, options, func(resource Resource) *rest.Request {
		return c.request(http.MethodPut, resource, object.GetNamespace(), object.GetName()).SetHeader("Content-Type", "application/json")
	})
}

func (c *Client) write(ctx context.Context, object *unstructured.Unstructured, options WriteOptions,
	build func(Resource) *rest.Request,
) (stored *unstructured.Unstructured, err error) {
	body, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	var stale error
	err = c.Try(ctx, func(ctx context.Context) error {
		resource, err := c.Resource(ctx, object.GroupVersionKind())
		if err != nil {
			return err
		}
		request := options.apply(build(resource)).Param("fieldValidation", metav1.FieldValidationStrict)
		stored, err = c.send(ctx, request.Body(body))
		switch {
		case options.Once && err != nil:
			return exhausted{err}
		case isUnknownPath(err):
			return &NotServedError{Kind: object.GroupVersionKind()}
		case apierrors.IsConflict(err) && (object.GetResourceVersion() != "" || object.GetUID() != ""):
			stale = err
			return nil
		}
		return err
	})
	if stale != nil {
		return nil, stale
	}
	return stored, err
}

// Patch sends a JSON patch or a merge patch for an object. A conflict is returned, not retried:
// it means that a precondition in the patch no longer holds.
func (c *Client) Patch(ctx context.Context, object *unstructured.Unstructured, kind types.PatchType, patch []byte,
	options WriteOptions,
) (stored *unstructured.Unstructured, err error) {
	resource, err := c.Resource(ctx, object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	var stale error
	err = c.Try(ctx, func(ctx context.Context) (err error) {
		request := c.request(http.MethodPatch, resource, object.GetNamespace(), object.GetName())
		stored, err = c.send(ctx, options.apply(request).SetHeader("Content-Type", string(kind)).Body(patch))
		if apierrors.IsConflict(err) {
			stale, err = err, nil
		}
		return err
	})
	if stale != nil {
		return nil, stale
	}
	return stored, err
}

func (o WriteOptions) apply(request *rest.Request) *rest.Request {
	if o.DryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	return request.Param("fieldManager", o.Manager)
}

// Conflict is a field that another manager holds with another value.
type Conflict struct {
	Manager string `json:"manager"`
	Field   string `json:"field"`
}

// Conflicts returns the fields over which an apply without Force failed; nil for any other error.
func Conflicts(err error) []Conflict {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || status.Status().Details == nil {
		return nil
	}
	var conflicts []Conflict
	for _, cause := range status.Status().Details.Causes {
		if cause.Type == metav1.CauseTypeFieldManagerConflict {
			_, rest, _ := strings.Cut(cause.Message, `"`)
			manager, _, _ := strings.Cut(rest, `"`)
			conflicts = append(conflicts, Conflict{Manager: manager, Field: strings.TrimPrefix(cause.Field, ".")})
		}
	}
	return conflicts
}
