package record

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/installer/kubeclient"
)

// Location is where a record is stored.
type Location struct{ Namespace, Name string }

// Find returns the records in a namespace, or in all of them for "".
func Find(ctx context.Context, client *kubeclient.Client, namespace string) ([]Location, error) {
	heads, err := list(ctx, client, namespace, Label, headType)
	if err != nil {
		return nil, fmt.Errorf("listing installations: %w", err)
	}
	locations := make([]Location, len(heads))
	for i, head := range heads {
		locations[i] = Location{Namespace: head.Namespace, Name: head.Labels[Label]}
	}
	return locations, nil
}

func list(ctx context.Context, client *kubeclient.Client, namespace, labels string, kind corev1.SecretType) ([]corev1.Secret, error) {
	found, err := kubeclient.Call(ctx, client, func(ctx context.Context) (*corev1.SecretList, error) {
		options := metav1.ListOptions{LabelSelector: labels, FieldSelector: "type=" + string(kind)}
		return client.Typed().CoreV1().Secrets(namespace).List(ctx, options)
	})
	if err != nil {
		return nil, err
	}
	return found.Items, nil
}
