package config

import (
	"fmt"
	"maps"
	"slices"
)

// role says what a name in the file declares or refers to.
type role string

const (
	declaresComponent role = "declares-component"
	declaresSecret    role = "declares-secret"
	declaresImage     role = "declares-image"
	usesComponent     role = "component"
	usesIssuer        role = "issuer"
	usesCertificate   role = "certificate"
	usesCopy          role = "copy" // NAME/KEY
	usesKey           role = "key"  // NAME.KEY
)

// mention is a name in the file. They are checked last, since one may be used above its declaration.
type mention struct {
	role role
	name string
	line int
	in   *Component
	bind *SecretRef // for usesKey
}

// provided is a secret or a certificate.
type provided struct {
	by          *Component
	certificate *Certificate // nil for a secret
	keys        []string
}

// names is what the file declares.
type names struct {
	components []string
	provided   map[string]provided
}

func (d *decoder) checkNames(components []Component) {
	declared := declaredBy(components)
	slices.SortStableFunc(d.mentions, func(a, b mention) int { return a.line - b.line })
	first := map[mention]int{}
	for _, m := range d.mentions {
		key := mention{role: m.role, name: m.name}
		if what, declares := declarations[m.role]; !declares {
			if err := declared.check(m); err != nil {
				d.invalid(m.line, "%w", err)
			}
		} else if line, taken := first[key]; taken {
			d.invalid(m.line, "duplicate %s %q, first on line %d", what, m.name, line)
		} else {
			first[key] = m.line
		}
	}
}

var declarations = map[role]string{
	declaresComponent: "component", declaresSecret: "secret or certificate", declaresImage: "image",
}

func declaredBy(components []Component) names {
	declared := names{provided: map[string]provided{}}
	for i := range components {
		c := &components[i]
		declared.components = append(declared.components, c.Name)
		for j, certificate := range c.Certificates {
			declared.provided[certificate.Name] = provided{c, &c.Certificates[j], []string{"tls.crt", "tls.key", "ca.crt"}}
		}
		for _, secret := range c.Secrets {
			declared.provided[secret.Name] = provided{c, nil, slices.Sorted(maps.Keys(secret.Data))}
		}
	}
	// A name that did not decode is empty.
	declared.components = slices.DeleteFunc(declared.components, func(name string) bool { return name == "" })
	delete(declared.provided, "")
	return declared
}

func (n names) check(m mention) error {
	switch m.role {
	case usesComponent:
		if !slices.Contains(n.components, m.name) {
			return fmt.Errorf("needs: unknown component %q%s", m.name, suggest(m.name, n.components))
		}
		return nil
	case usesCopy, usesKey:
		return n.checkKey(m)
	default:
		return n.checkCertificate(m)
	}
}

func (n names) checkCertificate(m mention) error {
	used, ok := n.provided[m.name]
	switch {
	case !ok:
		certificates := slices.DeleteFunc(slices.Sorted(maps.Keys(n.provided)), func(name string) bool { return n.provided[name].certificate == nil })
		return fmt.Errorf("unknown %s %q%s", m.role, m.name, suggest(m.name, certificates))
	case used.certificate == nil:
		return fmt.Errorf("%q is a secret, not a certificate", m.name)
	case m.role == usesIssuer && !used.certificate.CA && used.certificate.CertFile == "":
		return fmt.Errorf("issuer %q is not a CA: it lacks ca: true", m.name)
	}
	return n.checkEnabled(m, m.name)
}

// checkKey tries each separator, since names and keys may both hold dots.
func (n names) checkKey(m mention) error {
	separator := "."
	if m.role == usesCopy {
		separator = "/"
	}
	var found []SecretRef
	for i := range len(m.name) {
		if name, key := m.name[:i], m.name[i+1:]; m.name[i] == separator[0] && slices.Contains(n.provided[name].keys, key) {
			found = append(found, SecretRef{name, key})
		}
	}
	switch {
	case len(found) == 0:
		return fmt.Errorf("unknown secret key %q%s", m.name, suggest(m.name, n.keys(separator)))
	case len(found) > 1:
		return fmt.Errorf("${secrets.%s} could be a key of %q or of %q: rename one", m.name, found[0].Name, found[1].Name)
	case m.bind != nil:
		*m.bind = found[0]
	}
	return n.checkEnabled(m, found[0].Name)
}

func (n names) keys(separator string) []string {
	var all []string
	for name, provided := range n.provided {
		for _, key := range provided.keys {
			all = append(all, name+separator+key)
		}
	}
	slices.Sort(all)
	return all
}

func (n names) checkEnabled(m mention, name string) error {
	if by := n.provided[name].by; m.in != nil && m.in.Enabled && !by.Enabled {
		return fmt.Errorf("component %q uses %q, which belongs to the disabled component %q", m.in.Name, name, by.Name)
	}
	return nil
}
