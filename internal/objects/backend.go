package objects

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/manifests"
)

const defaultPort = 443

// Backend is a server that the API server calls.
type Backend struct {
	// Webhook is the name of the entry in a webhook configuration. It is empty for a CRD and an APIService.
	Webhook string
	// Service is zero for a URL.
	Service manifests.ID
	Port    int32
	URL     string
	// CABundle is decoded.
	CABundle []byte
	// CAPointer is the JSON pointer to the caBundle field, whether that is set or not.
	CAPointer string
	// FailClosed says that requests fail while the backend is down, as they always do for a CRD and an APIService.
	FailClosed bool
	SkipVerify bool
}

// Backends returns the servers named by an admission webhook configuration, a CRD's conversion or an APIService.
func Backends(object *unstructured.Unstructured) []Backend {
	var backends []Backend
	switch kind := kindOf(object); {
	case kinds.IsWebhookConfiguration(kind):
		backends = webhookBackends(object)
	case kind == kinds.CRD && at[string](object.Object, "spec", "conversion", "strategy") == "Webhook":
		config := at[any](object.Object, "spec", "conversion", "webhook", "clientConfig")
		backends = append(backends, newBackend(config, "/spec/conversion/webhook/clientConfig"))
	case kind == kinds.APIService:
		backends = append(backends, newBackend(object.Object["spec"], "/spec"))
	}
	return slices.DeleteFunc(backends, func(b Backend) bool { return b.Service.Name == "" && b.URL == "" })
}

func webhookBackends(configuration *unstructured.Unstructured) []Backend {
	var backends []Backend
	for i, webhook := range at[[]any](configuration.Object, "webhooks") {
		backend := newBackend(at[any](webhook, "clientConfig"), "/webhooks/"+strconv.Itoa(i)+"/clientConfig")
		backend.Webhook = at[string](webhook, "name")
		backend.FailClosed = at[string](webhook, "failurePolicy") != string(admissionv1.Ignore)
		backends = append(backends, backend)
	}
	return backends
}

// newBackend reads a clientConfig or an APIService's spec, which spell these fields alike.
func newBackend(config any, pointer string) Backend {
	backend := Backend{
		Port:       defaultPort,
		URL:        at[string](config, "url"),
		CAPointer:  pointer + "/caBundle",
		FailClosed: true,
		SkipVerify: at[bool](config, "insecureSkipTLSVerify"),
	}
	if service, err := convert[admissionv1.ServiceReference](at[map[string]any](config, "service")); err == nil && service.Name != "" {
		backend.Service = manifests.NewID(kinds.Service, service.Namespace, service.Name)
		backend.Port = *cmp.Or(service.Port, &backend.Port)
	}
	if bundle, err := base64.StdEncoding.DecodeString(at[string](config, "caBundle")); err == nil && len(bundle) > 0 {
		backend.CABundle = bundle
	}
	return backend
}

// HasCA reports whether the bundle holds a certificate, rather than nothing or a placeholder such as "Cg==".
func (b Backend) HasCA() bool {
	for block, rest := pem.Decode(b.CABundle); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" && len(block.Bytes) > 0 {
			return true
		}
	}
	return false
}
