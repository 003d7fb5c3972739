package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/installer/internal/pki"
)

// checker is a struct with rules about which of its keys go together.
type checker interface {
	check(given given) error
}

// given returns those of the keys that the file sets. A reference counts, whatever its value.
type given func(keys ...string) []string

func (d *decoder) check(n *node, rules checker) {
	err := rules.check(func(keys ...string) []string {
		return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return n.get(key) == nil || n.get(key).empty() })
	})
	if err != nil {
		d.all = append(d.all, problem{line: n.line, err: d.at(n.line).Errorf("%w", err), whileEnabled: d.ifReferring(n)})
	}
}

// ifReferring returns the current component if one of the node's keys depends on the values.
func (d *decoder) ifReferring(n *node) *Component {
	if n.fromValue || slices.ContainsFunc(n.entries, func(e entry) bool { return strings.Contains(e.value.text, "${") }) {
		return d.component
	}
	return nil
}

func (c *Component) check(given given) error {
	if content := []string{"manifests", "certificates", "secrets", "wait"}; len(given(content...)) == 0 {
		return fmt.Errorf("component %q has no content: give it %s", c.Name, either(content))
	}
	return nil
}

func (o *Override) check(given given) error {
	effects := []string{"phase", "timeout", "ready", "keep", "shared", "replace", "skip", "ignore", "patch", "caBundle"}
	if len(given(effects...)) == 0 {
		return fmt.Errorf("this override does nothing: give it %s", either(effects))
	}
	return nil
}

func (w *Wait) check(given given) error {
	switch {
	case w.Pods != "" && w.Object != "":
		return errors.New("a wait takes pods or object, not both")
	case w.Pods == "" && w.Object == "":
		return errors.New("a wait needs pods or object")
	case w.Pods != "" && w.Ready != "":
		return errors.New("ready goes with object, not with pods")
	case w.Object != "" && len(given("count")) > 0:
		return errors.New("count goes with pods, not with object")
	}
	return nil
}

func (c *Certificate) check(given given) error {
	lifetime := pki.Spec{CA: c.CA, Duration: c.Duration}.Lifetime()
	ofLeaf := given("services", "dnsNames", "ipAddresses", "usages")
	ofGenerated := given("issuer", "commonName", "organizations", "key", "duration")
	supplied := c.CertFile != ""
	// A certificate is supplied only to sign others, so ca: true may be left out.
	c.CA = c.CA || (supplied && len(given("ca")) == 0)
	switch {
	case supplied != (c.KeyFile != ""):
		return errors.New("certFile and keyFile go together")
	case supplied && !c.CA:
		return errors.New("certFile supplies a CA; for any other certificate, use a secret with file")
	case supplied && len(ofGenerated) > 0:
		return fmt.Errorf("a supplied CA takes no %s: certFile decides that", either(ofGenerated))
	case c.CA && len(ofLeaf) > 0:
		return fmt.Errorf("a CA takes no %s: give that to a certificate that it issues", either(ofLeaf))
	case c.Issuer == c.Name:
		return errors.New("a certificate cannot be its own issuer: leave issuer out for a self-signed one")
	case !supplied && lifetime == 0:
		return errors.New("duration must be at least 1s")
	case !supplied && c.RenewBefore >= lifetime:
		return fmt.Errorf("renewBefore (%s) must be shorter than duration (%s)", c.RenewBefore, lifetime)
	}
	return nil
}

func (v *SecretValue) check(given given) error {
	const longestRandom = 4096
	sources := v.sources(given)
	fallback := len(sources) == 2 && (v.Env != "") != (v.File != "") && (v.Random != 0 || v.PrivateKey != "")
	switch {
	case len(given("random")) > 0 && (v.Random < 1 || v.Random > longestRandom):
		return fmt.Errorf("random is a length from 1 to %d", longestRandom)
	case len(sources) == 0:
		return errors.New("a secret's key needs one of env, file, random, privateKey, value, from or kubeconfig")
	case len(sources) > 1 && !fallback:
		return fmt.Errorf("%s contradict each other: only env or file can be combined, with random or privateKey",
			strings.Join(sources, " and "))
	}
	return nil
}

func (v *SecretValue) sources(given given) []string {
	set := map[string]bool{
		"env": v.Env != "", "file": v.File != "", "random": len(given("random")) > 0, "privateKey": v.PrivateKey != "",
		"value": !v.Value.IsZero(), "from": v.From != "", "kubeconfig": v.Kubeconfig != nil,
	}
	all := []string{"env", "file", "random", "privateKey", "value", "from", "kubeconfig"}
	return slices.DeleteFunc(all, func(key string) bool { return !set[key] })
}
