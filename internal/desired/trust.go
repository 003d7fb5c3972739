package desired

import (
	"encoding/base64"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/objects"
)

// injectCAs gives each backend that has no CA the one of the certificate that names it. Where there is none,
// an empty or placeholder caBundle is left out, so that the field is free for whoever injects the real one.
func (b *builder) injectCAs(object *Object) {
	for _, backend := range objects.Backends(object.Unstructured) {
		if backend.HasCA() {
			continue
		}
		if certificate, ok := b.Material.Covering(hostOf(backend)); ok && !backend.SkipVerify {
			b.setCA(object, backend, certificate)
		} else {
			fields.Remove(object.Unstructured.Object, backend.CAPointer)
		}
	}
}

// setCAs gives a certificate's CA to all backends of an object, and reports whether it has any.
func (b *builder) setCAs(object *Object, certificate string) bool {
	backends := objects.Backends(object.Unstructured)
	for _, backend := range backends {
		b.setCA(object, backend, certificate)
		if backend.SkipVerify { // the API server refuses the two together
			unstructured.RemoveNestedField(object.Unstructured.Object, "spec", "insecureSkipTLSVerify")
		}
	}
	return len(backends) > 0
}

func (b *builder) setCA(object *Object, backend objects.Backend, certificate string) {
	bundle := base64.StdEncoding.EncodeToString(b.Material.CABundle(certificate))
	fields.Set(object.Unstructured.Object, backend.CAPointer, bundle)
	if b.isNew(certificate) {
		b.Provisional = append(b.Provisional, bundle)
	}
}

// isNew reports whether a certificate and all that it descends from are still to be stored.
func (b *builder) isNew(certificate string) bool {
	secret, _ := b.Material.Named(certificate)
	return secret.Changed && !slices.ContainsFunc(secret.Uses, func(issuer string) bool { return !b.isNew(issuer) })
}

func hostOf(backend objects.Backend) string {
	if address, err := url.Parse(backend.URL); err == nil && backend.URL != "" {
		return address.Hostname()
	}
	return backend.Service.Name + "." + backend.Service.Namespace + ".svc"
}

// stampRevision makes a workload roll when a generated Secret that it uses changes.
func (b *builder) stampRevision(object *Object) {
	kind := object.ID.GroupKind()
	if len(b.Material.Secrets) == 0 || kind != kinds.Deployment && kind != kinds.StatefulSet && kind != kinds.DaemonSet {
		return
	}
	var revisions []string
	provisional := false
	for _, use := range objects.Uses(object.Unstructured) {
		if used := b.Object(use.ID); used != nil && used.Generated {
			secret, _ := b.Material.Named(use.Name)
			revisions, provisional = append(revisions, secret.Revision), provisional || secret.Changed
		}
	}
	if len(revisions) == 0 {
		return
	}
	slices.Sort(revisions)
	stamp := fields.Digest(revisions)
	path := []string{"spec", "template", "metadata", "annotations", marks.Revision}
	if err := unstructured.SetNestedField(object.Unstructured.Object, stamp, path...); err != nil {
		b.report(object.Position(path...).Errorf("%s: the pod template's annotations are no mapping", object.ID))
	}
	if provisional {
		b.Provisional = append(b.Provisional, stamp)
	}
}
