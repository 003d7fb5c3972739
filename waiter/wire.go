package waiter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"example.com/installer/kubeclient"
)

// The requests of a watcher are made by hand because the dynamic client cannot ask for metadata alone,
// retries a watch by itself, and logs a broken stream to standard error.

// watchSeconds has the server end a watch, so that one that a proxy has silently dropped is renewed.
const watchSeconds = "120"

// resolve finds a kind, in another version if the one asked for is not served.
func resolve(ctx context.Context, client *kubeclient.Client, kind schema.GroupVersionKind) (kubeclient.Resource, error) {
	resource, err := client.Resource(ctx, kind)
	if missing, ok := errors.AsType[*kubeclient.NotServedError](err); ok && len(missing.Versions) > 0 {
		return client.Resource(ctx, kind.GroupKind().WithVersion(""))
	}
	return resource, err
}

type objectList struct {
	objects []*unstructured.Unstructured
	version string
}

func fetchList(ctx context.Context, client *kubeclient.Client, resource kubeclient.Resource, s scope) (*objectList, error) {
	result := request(client, resource, s, "PartialObjectMetadataList").Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	var answer struct {
		Metadata metav1.ListMeta  `json:"metadata"`
		Items    []map[string]any `json:"items"`
	}
	body, _ := result.Raw()
	if err := utiljson.Unmarshal(body, &answer); err != nil {
		return nil, fmt.Errorf("reading the list of %s: %w", resource.Resource, err)
	}
	list := &objectList{version: answer.Metadata.ResourceVersion}
	for _, item := range answer.Items {
		list.objects = append(list.objects, objectOf(resource, item))
	}
	return list, nil
}

func openWatch(ctx context.Context, client *kubeclient.Client, resource kubeclient.Resource, s scope, version string) (io.ReadCloser, error) {
	return request(client, resource, s, "PartialObjectMetadata").Param("watch", "true").Param("resourceVersion", version).
		Param("allowWatchBookmarks", "true").Param("timeoutSeconds", watchSeconds).Stream(ctx)
}

// events yields the events of a watch until its stream ends or breaks, which come to the same.
func events(stream io.Reader, resource kubeclient.Resource) iter.Seq2[watch.EventType, *unstructured.Unstructured] {
	return func(yield func(watch.EventType, *unstructured.Unstructured) bool) {
		for decoder := json.NewDecoder(stream); ; {
			var event metav1.WatchEvent
			var content map[string]any
			if decoder.Decode(&event) != nil || utiljson.Unmarshal(event.Object.Raw, &content) != nil {
				return
			}
			if kind := watch.EventType(event.Type); !yield(kind, objectOf(resource, content)) || kind == watch.Error {
				return
			}
		}
	}
}

func request(client *kubeclient.Client, resource kubeclient.Resource, s scope, metadataForm string) *rest.Request {
	r := client.Typed().CoreV1().RESTClient().Get().AbsPath("/apis", resource.Group, resource.Version)
	if resource.Group == "" {
		r.AbsPath("/api", resource.Version)
	}
	r.NamespaceIfScoped(s.namespace, resource.Namespaced && s.namespace != "").Resource(resource.Resource)
	if s.labels != "" {
		r.Param("labelSelector", s.labels)
	}
	if s.fields != "" {
		r.Param("fieldSelector", s.fields)
	}
	accept := "application/json"
	if s.metadataOnly {
		accept += ";as=" + metadataForm + ";g=meta.k8s.io;v=v1,application/json"
	}
	return r.SetHeader("Accept", accept).MaxRetries(0)
}

func objectOf(resource kubeclient.Resource, content map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(resource.GroupVersionKind())
	return object
}
