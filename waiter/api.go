package waiter

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
)

const (
	probeEvery   = 250 * time.Millisecond
	probeTimeout = 10 * time.Second
)

// WaitForAPI waits until the API server says that it is ready; where we may not ask that, until it answers.
// A bad certificate, bad credentials and an unknown host fail at once.
func (w *Waiter) WaitForAPI(ctx context.Context) error {
	return w.wait(ctx, &gate{id: manifests.ID{Kind: "API server", Name: w.client.Config().Host}, judge: w.judgeAPI})
}

func (w *Waiter) judgeAPI(ctx context.Context, v *view) (verdict, error) {
	v.againIn(probeEvery)
	result, err := w.probe(ctx, "/readyz")
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return w.probe(ctx, "/version")
	}
	return result, err
}

// probe takes a server that is down for an answer, not for an error: backing off would notice late that it is up.
func (w *Waiter) probe(ctx context.Context, path string) (verdict, error) {
	return kubeclient.Call(ctx, w.client, func(ctx context.Context) (verdict, error) {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		body, err := w.client.Typed().CoreV1().RESTClient().Get().AbsPath(path).SetHeader("Accept", "*/*").MaxRetries(0).DoRaw(ctx)
		if !kubeclient.IsTemporary(err) || apierrors.IsTooManyRequests(err) {
			return passed(), err
		}
		if failing := failingChecks(string(body)); len(failing) > 0 {
			return waiting("failing checks: %s", someOf(failing)), nil
		}
		return waiting("no answer").because(err.Error()), nil
	})
}

// failingChecks reads the lines of /readyz that look like "[-]etcd failed: reason withheld".
func failingChecks(body string) []string {
	var names []string
	for line := range strings.Lines(body) {
		if rest, failing := strings.CutPrefix(line, "[-]"); failing {
			name, _, _ := strings.Cut(rest, " ")
			names = append(names, name)
		}
	}
	return names
}
