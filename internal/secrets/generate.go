package secrets

import (
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/installer/internal/config"
	"example.com/installer/internal/pki"
	"example.com/installer/internal/source"
	"example.com/installer/manifests"
)

// Inputs is all that Generate knows of the world, apart from the files that the components name.
type Inputs struct {
	// Stored holds those of IDs that exist. One that is left out is generated anew, so a failed read must not get here.
	Stored    map[manifests.ID]*corev1.Secret
	Now       time.Time
	LookupEnv func(string) (string, bool)
	// Lenient lets a missing variable or file yield a placeholder. The result is to be shown, never applied.
	Lenient bool
}

// IDs returns the Secrets that the enabled components generate.
func IDs(components []config.Component) []manifests.ID {
	var ids []manifests.ID
	for _, component := range enabled(components) {
		for _, certificate := range component.Certificates {
			ids = append(ids, secretID(certificate.Namespace, certificate.Name))
		}
		for _, secret := range component.Secrets {
			ids = append(ids, secretID(secret.Namespace, secret.Name))
		}
	}
	return ids
}

// Generate makes the Secrets of the enabled components, reusing what is stored. Given its own result
// as Stored, it returns the same again. Each error is a *source.Error, and quotes no secret.
func Generate(components []config.Component, in Inputs) (*Material, error) {
	g := newGenerator(enabled(components), in)
	for _, item := range g.items {
		if item.certificate != nil {
			g.certificate(item)
		}
	}
	for _, item := range g.items {
		if item.secret != nil {
			g.secret(item)
		}
	}
	if len(g.problems) > 0 {
		slices.SortStableFunc(g.problems, func(a, b *source.Error) int { return a.Position.Line - b.Position.Line })
		return nil, join(g.problems)
	}
	for i, item := range g.items {
		g.material.Secrets[i] = item.finish()
	}
	return g.material, nil
}

// generator makes each certificate and each key of a secret once, when it is first needed.
type generator struct {
	in       Inputs
	items    []*item
	named    map[string]*item
	material *Material
	outcomes map[string]bool // of the steps that have ended
	path     []string        // the steps under way
	problems []*source.Error
}

// errReported ends a step that needs another whose failure is reported already.
var errReported = errors.New("reported elsewhere")

func newGenerator(components []config.Component, in Inputs) *generator {
	g := &generator{
		in: in, named: map[string]*item{}, outcomes: map[string]bool{},
		material: &Material{pairs: map[string]*pki.Pair{}},
	}
	for _, component := range components {
		for _, certificate := range component.Certificates {
			g.add(component.Name, certificateItem(certificate))
		}
		for _, secret := range component.Secrets {
			g.add(component.Name, secretItem(secret))
		}
	}
	return g
}

func (g *generator) add(component string, it *item) {
	it.Component = component
	if stored := g.in.Stored[secretID(it.Namespace, it.Name)]; stored != nil {
		it.stored = *stored
	}
	g.items = append(g.items, it)
	g.named[it.Name] = it
	g.material.Secrets = append(g.material.Secrets, it.Secret)
}

// once runs a step unless it has run, and reports whether it succeeded.
func (g *generator) once(step string, at source.Position, run func() error) bool {
	if ok, ended := g.outcomes[step]; ended {
		return ok
	}
	if i := slices.Index(g.path, step); i >= 0 {
		g.report(at, errors.New("these are made from each other: "+strings.Join(g.path[i:], " → ")+" → "+step))
		return false
	}
	g.path = append(g.path, step)
	err := run()
	g.path = g.path[:len(g.path)-1]
	g.outcomes[step] = err == nil
	g.report(at, err)
	return err == nil
}

func (g *generator) report(at source.Position, err error) {
	if err != nil && !errors.Is(err, errReported) {
		g.problems = append(g.problems, &source.Error{Position: at, Err: err})
	}
}

func join(problems []*source.Error) error {
	errs := make([]error, len(problems))
	for i, problem := range problems {
		errs[i] = problem
	}
	return errors.Join(errs...)
}

func enabled(components []config.Component) []config.Component {
	return slices.DeleteFunc(slices.Clone(components), func(c config.Component) bool { return !c.Enabled })
}

func secretID(namespace, name string) manifests.ID {
	return manifests.ID{Kind: "Secret", Namespace: namespace, Name: name}
}
