package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var componentProblems = []struct{ keys, want string }{
	{`manifest: [x]`, `unknown key "manifest"; did you mean "manifests"?`},
	{`manifests: x`, "manifests must be a list, not a single value"},
	{`manifests: [""]`, "must not be empty"},
	{`manifests: ["-"]`, "standard input"},
	{`manifests: ["ftp://user:hunter2@host/x"]`, `"ftp://***@host/x" is not an http or https URL`},
	{`manifests: [{url: "https://h/x", sha256: abc}]`, "64 hexadecimal digits"},
	{`manifests: [x], manifests: [z]`, `duplicate key "manifests"`},
	{`manifests: []`, "has no content"},
	{`chart: {name: x}`, "chart is not supported by this version of installer"},
	{`manifests: ["${outputs.a.b}"]`, "not supported by this version of installer"},
	{`manifests: [x], needs: [aa]`, `unknown component "aa"; did you mean "a"?`},
	{`manifests: [x], enabled: maybe`, "enabled must be true or false"},
	{`manifests: [x], enabled: null`, "enabled has no value"},
	{`manifests: [x], timeout: 300`, "timeout must be a positive duration"},
	{`manifests: [x], namespace: Prod`, `namespace: "Prod" is not a name`},
	{`manifests: ["${values.regoin}"]`, `unknown value "regoin"; did you mean "region"?`},
	{`manifests: ["a${values.list}"]`, "is a list, which cannot be part of a text"},
	{`manifests: ["${values.list[3]}"]`, "a list of 1 has no item"},
	{`manifests: ["a${values.unset}"]`, "has no value; give it one"},
	{`manifests: ["${HOME}"]`, "unknown reference ${HOME}"},
	{`manifests: ["${values.region"]`, "not closed"},
	{`manifests: ["${secrets.a.b}"]`, "only in a secret's value"},
	{`wait: [{pods: "a b"}]`, "not a label selector"},
	{`wait: [{pods: a=b, object: pod/x}]`, "not both"},
	{`wait: [{timeout: 1m}]`, "needs pods or object"},
	{`wait: [{object: x}]`, "RESOURCE/NAME"},
	{`wait: [{object: pod/x, count: 1}]`, "count goes with pods"},
	{`wait: [{pods: a=b, count: 1.5}]`, "whole number"},
	{`manifests: [x], overrides: [{match: {kind: Job}}]`, "does nothing"},
	{`manifests: [x], overrides: [{keep: true}]`, `needs the key "match"`},
	{`manifests: [x], overrides: [{match: {}, ignore: [spec.replicas]}]`, "JSON pointer"},
	{`manifests: [x], overrides: [{match: {}, patch: [1]}]`, "patch must be a mapping"},
	{`manifests: [x], overrides: [{match: {}, caBundle: ca}]`, `unknown certificate "ca"`},
	{`certificates: [{name: c, issuer: rot}, {name: root, ca: true}]`, `unknown issuer "rot"; did you mean "root"?`},
	{`certificates: [{name: c, issuer: d}, {name: d}]`, "is not a CA"},
	{`certificates: [{name: c, key: rsa}]`, "is not ecdsa-p256"},
	{`certificates: [{name: c, certFile: x}]`, "go together"},
	{`certificates: [{name: c, certFile: x, keyFile: z, duration: 1h}]`, "takes no duration"},
	{`certificates: [{name: c, ca: true, services: [x]}]`, "a CA takes no services"},
	{`certificates: [{name: c, duration: 1h, renewBefore: 1h}]`, "must be shorter"},
	{`certificates: [{name: c, dnsNames: [10.0.0.1]}]`, "not a DNS name"},
	{`certificates: [{name: c}], secrets: [{name: c, data: {k: {random: 8}}}]`, "duplicate secret or certificate"},
	{`secrets: [{name: s, data: {k: hunter2}}]`, "data.k must be a mapping"},
	{`secrets: [{name: s, data: {k: {value:hunter2}}}]`, "space missing"},
	{`secrets: [{name: s, data: {k: {env: "hunter2!"}}}]`, "name of an environment variable"},
	{`secrets: [{name: s, data: {k: {}}}]`, "needs one of"},
	{`secrets: [{name: s, data: {k: {random: 0}}}]`, "random is a length"},
	{`secrets: [{name: s, data: {k: {random: 8, value: x}}}]`, "random and value contradict"},
	{`secrets: [{name: s, data: {k: {env: A, file: x}}}]`, "env and file contradict"},
	{`secrets: [{name: s, data: {k: {from: s/kk}}}]`, `did you mean "s/k"?`},
	{`secrets: [{name: s, data: {b.c: {value: "${secrets.s.b.c}"}}}, {name: s.b, data: {c: {random: 8}}}]`, "could be a key of"},
}

func TestEachProblemOfAComponentIsReportedOnceWithItsLine(t *testing.T) {
	for _, c := range componentProblems {
		t.Run(c.want, func(t *testing.T) {
			_, err := resolve(header+"values: {region: eu, list: [a], unset: null}\ncomponents:\n- {name: a, "+c.keys+"}", Settings{})
			require.ErrorContains(t, err, c.want)
			assert.Regexp(t, `^installer.yaml:6: [^\n]*$`, err.Error())
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestProblemsOfTheWholeFileAreReported(t *testing.T) {
	const rest = "components: [{name: a, manifests: [x]}]\n"
	for text, want := range map[string]string{
		"# nothing":                                   ":1: the file is empty",
		"[a]":                                         ":1: an installer file must be a mapping",
		"apiVersion: v1\nkind: Pod":                   ":1: expected apiVersion: installer/v1",
		header:                                        `needs the key "components"`,
		header + rest + "---\nkind: Pod":              ":6: an installer file holds one document",
		header + rest + "version: one":                ":5: version: \"one\" is not a semantic version",
		header + rest + "images: {extra: [a]}":        ":5: extra is not supported",
		header + rest + "values: [a]":                 ":5: values must be a mapping",
		header + rest + "namespace: ${namespace}":     ":5: the namespace cannot refer",
		header + rest + "requires: {kubernetes: new}": "not a version range",
		header + rest + "images: {replace: [{name: a, with: 'A B'}]}": "not an image reference",
		strings.Replace(header, "v1", "v2", 1) + rest:                 `:1: apiVersion: "installer/v2" is not installer/v1`,
		strings.Replace(header, "Installation", "Install", 1) + rest:  `:2: kind: "Install" is not Installation`,
	} {
		_, err := load("installer.yaml", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestAllProblemsComeTogetherInLineOrder(t *testing.T) {
	_, err := load("f.yaml", []byte(header+`components:
- name: core
  needs: [cor]
  manifests: ["${values.dir}"]
- nmae: b
  wait: [{}]
- {name: core, manifests: [x]}
`))
	require.EqualError(t, err, `f.yaml:6: needs: unknown component "cor"; did you mean "core"?
f.yaml:7: ${values.dir}: unknown value "dir"
f.yaml:8: unknown key "nmae"; did you mean "name"?
f.yaml:9: a wait needs pods or object
f.yaml:10: duplicate component "core", first on line 5`)
}

func TestOnlyAnEnabledComponentNeedsItsValuesAndIssuers(t *testing.T) {
	const text = header + `values: {pki: true, web: false, host: null}
components:
- {name: pki, enabled: "${values.pki}", certificates: [{name: root, ca: true}]}
- {name: web, enabled: "${values.web}", certificates: [{name: web, issuer: root, dnsNames: ["www.${values.host}"]}]}`
	_, err := resolve(text, Settings{Values: map[string]any{"pki": false}})
	require.NoError(t, err)
	_, err = resolve(text, Settings{Values: map[string]any{"web": true}})
	require.ErrorContains(t, err, ":7: ${values.host} has no value")
	_, err = resolve(text, Settings{Values: map[string]any{"web": true, "host": "example", "pki": false}})
	require.ErrorContains(t, err, `:7: component "web" uses "root", which belongs to the disabled component "pki"`)
	_, err = resolve(text, Settings{Values: map[string]any{"hots": "x"}})
	require.ErrorContains(t, err, `unknown value "hots"; did you mean "host"?`)
}

func TestEveryTagNamesAKnownFormat(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(typ.Elem())
		case reflect.Struct:
			for _, f := range fieldsOf(typ) {
				for _, name := range []string{f.format, f.keys, f.short} {
					if !oneOf("", "path", "location")(name) {
						assert.Contains(t, formats, name)
					}
				}
				visit(typ.FieldByIndex(f.index).Type)
			}
		}
	}
	visit(reflect.TypeFor[document]())
}
