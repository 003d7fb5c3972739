package secrets

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/installer/internal/config"
)

func (g *generator) secret(it *item) {
	size := 0
	for _, key := range slices.Sorted(maps.Keys(it.secret.Data)) {
		g.key(it, key)
		size += len(it.Data[key])
	}
	if size > corev1.MaxSecretSize {
		g.report(it.At, fmt.Errorf("secret %q is larger than the 1 MiB that a Secret holds", it.Name))
	}
}

// key fills in one key, and reports whether it could. Keys, not secrets, are the steps,
// so that a secret may refer to itself.
func (g *generator) key(it *item, key string) bool {
	from := it.secret.Data[key]
	return g.once(it.Name+"/"+key, from.At, func() error {
		value, err := g.value(it, key, from)
		if err != nil {
			return fmt.Errorf("secret %q, key %q: %w", it.Name, key, err)
		}
		it.Data[key] = value
		return nil
	})
}

func (g *generator) value(it *item, key string, from config.SecretValue) ([]byte, error) {
	switch {
	case !from.Value.IsZero():
		return g.text(it, from.Value)
	case from.From != "":
		name, copied, _ := strings.Cut(from.From, "/")
		return g.useKey(it, config.SecretRef{Name: name, Key: copied})
	case from.Kubeconfig != nil:
		return g.kubeconfig(it, *from.Kubeconfig)
	default:
		return g.lasting(from, it.stored.Data[key])
	}
}

func (g *generator) text(it *item, text config.Deferred) ([]byte, error) {
	value, err := text.Resolve(func(ref config.SecretRef) (string, error) {
		used, err := g.useKey(it, ref)
		return string(used), err
	})
	if err != nil {
		return nil, err
	}
	return fmt.Append([]byte{}, value), nil
}

func (g *generator) useKey(user *item, ref config.SecretRef) ([]byte, error) {
	used := g.named[ref.Name]
	if used == nil {
		return nil, fmt.Errorf("no enabled component has a secret or certificate %q", ref.Name)
	}
	user.use(ref.Name)
	if !g.prepare(used, ref.Key) {
		return nil, errReported
	}
	value, ok := used.Data[ref.Key]
	if !ok {
		return nil, fmt.Errorf("%q has no key %q", ref.Name, ref.Key)
	}
	return bytes.Clone(value), nil
}

func (g *generator) prepare(it *item, key string) bool {
	if it.certificate != nil {
		return g.certificate(it)
	}
	_, declared := it.secret.Data[key]
	return !declared || g.key(it, key)
}
