package waiter

import (
	"context"
	"crypto/x509"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/manifests"
)

// mostEndpoints is how many pods of one backend are asked for their certificates.
const mostEndpoints = 3

// WaitForWebhooks waits until the API server can call the webhooks of admission configurations, and the conversion
// webhooks of CRDs: each Service backend has a ready endpoint, and serves a certificate that the live caBundle
// verifies. Where we cannot forward a port to see that certificate, a caBundle that parses is enough.
// Backends given by URL are not gated.
func (w *Waiter) WaitForWebhooks(ctx context.Context, configurations ...*unstructured.Unstructured) error {
	var gates []*gate
	watched, certificates := scopes{}, newHandshakes(w.client)
	for _, given := range configurations {
		if len(serviceBackends(given)) == 0 {
			continue
		}
		watched.add(given)
		gates = append(gates, &gate{id: manifests.IDOf(given), judge: func(ctx context.Context, v *view) (verdict, error) {
			seen, err := v.latest(ctx, watched.of(given), given)
			if err != nil || seen.gone {
				return failure("deleted while waiting"), err
			}
			return judgeBackends(ctx, v, certificates, serviceBackends(seen.object))
		}})
	}
	return w.wait(ctx, gates...)
}

func serviceBackends(configuration *unstructured.Unstructured) []objects.Backend {
	return slices.DeleteFunc(objects.Backends(configuration), func(backend objects.Backend) bool { return backend.Service.Name == "" })
}

func judgeBackends(ctx context.Context, v *view, certificates *handshakes, backends []objects.Backend) (verdict, error) {
	for _, backend := range backends {
		result, err := judgeBackend(ctx, v, certificates, backend)
		if err != nil || !result.ready {
			return result.explainedBy(func(ctx context.Context, d *diagnosis) { d.explainService(ctx, backend.Service) }), err
		}
	}
	return passed(), nil
}

func judgeBackend(ctx context.Context, v *view, certificates *handshakes, backend objects.Backend) (verdict, error) {
	id := backend.Service
	services, err := allAs[corev1.Service](ctx, v, named(kinds.Service.WithVersion("v1"), id.Namespace, id.Name))
	if err != nil || len(services) == 0 {
		return waiting("%s does not exist", id), err
	}
	spec := services[0].Spec
	if spec.Type == corev1.ServiceTypeExternalName {
		return passed(), nil
	}
	port := slices.IndexFunc(spec.Ports, func(port corev1.ServicePort) bool { return port.Port == backend.Port })
	if port < 0 {
		return waiting("%s has no port %d", id, backend.Port), nil
	}
	endpoints, err := readyEndpoints(ctx, v, id, spec.Ports[port].Name)
	switch {
	case err != nil || len(endpoints) == 0:
		return waiting("%s has no ready endpoint", id), err
	case !x509.NewCertPool().AppendCertsFromPEM(backend.CABundle):
		return waiting("no CA in the caBundle for %s", id), nil
	}
	result := certificates.verify(ctx, backend, endpoints[:min(len(endpoints), mostEndpoints)])
	if !result.ready {
		v.againIn(handshakeEvery) // a pod that reloads its certificate tells nobody
	}
	return result, nil
}

// endpoint is a port of a pod. The pod is empty for an address outside the cluster.
type endpoint struct {
	pod  string
	port int
}

func readyEndpoints(ctx context.Context, v *view, service manifests.ID, portName string) ([]endpoint, error) {
	all, err := allAs[discoveryv1.EndpointSlice](ctx, v, scope{
		kind:      discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"),
		namespace: service.Namespace,
		labels:    discoveryv1.LabelServiceName + "=" + service.Name,
	})
	if err != nil {
		return nil, err
	}
	var ready []endpoint
	for _, slice := range all {
		for _, port := range slice.Ports {
			if port.Port != nil && (port.Name == nil && portName == "" || port.Name != nil && *port.Name == portName) {
				ready = append(ready, readyAt(slice, int(*port.Port))...)
			}
		}
	}
	return ready, nil
}

func readyAt(slice *discoveryv1.EndpointSlice, port int) []endpoint {
	var ready []endpoint
	for _, candidate := range slice.Endpoints {
		if candidate.Conditions.Ready != nil && !*candidate.Conditions.Ready {
			continue
		}
		found := endpoint{port: port}
		if target := candidate.TargetRef; target != nil && target.Kind == kinds.Pod.Kind {
			found.pod = target.Name
		}
		ready = append(ready, found)
	}
	return ready
}
