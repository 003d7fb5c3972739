package fields_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/fields"
)

func requireSameContent(t *testing.T, stored, predicted *unstructured.Unstructured) {
	t.Helper()
	require.Equal(t, stored.GetLabels(), predicted.GetLabels())
	require.Equal(t, stored.Object["spec"], predicted.Object["spec"])
}

func TestDropPredictsWhatTheServerDoesWhenAManagerWithdraws(t *testing.T) {
	s := newServer(t)
	for name, keys := range map[string]string{
		"a container":                  "containers: [{name: sidecar, image: proxy}]",
		"two variables":                "containers: [{name: main, env: [{name: A, value: a}, {name: B, value: b}]}]",
		"a variable that both hold":    "containers: [{name: main, env: [{name: MODE, value: live}, {name: B, value: b}]}]",
		"an atomic list":               "tolerations: [{key: spot, operator: Exists}]",
		"an atomic map that both hold": "nodeSelector: {zone: a, disk: ssd}",
		"a keyed list of its own":      "volumes: [{name: scratch, emptyDir: {}}]",
		"a map in another's empty one": "containers: [{name: main, resources: {limits: {cpu: 1}}}]",
	} {
		t.Run(name, func(t *testing.T) {
			_, live := s.install(t)
			stub := "apiVersion: apps/v1, kind: Deployment, metadata: {name: " + live.GetName()
			predicted := s.apply(t, parse(t, "{"+stub+", labels: {team: b, tier: web}}, spec: {template: {spec: {"+keys+"}}}}"), "guest")
			fields.Drop(predicted, "guest")
			stored := s.apply(t, parse(t, "{"+stub+"}}"), "guest")
			requireSameContent(t, stored, withoutEmpty(predicted))
		})
	}
}

// withoutEmpty removes the empty values that the server does not store for a built-in kind.
func withoutEmpty(object *unstructured.Unstructured) *unstructured.Unstructured {
	for _, pointer := range []string{pod + "/volumes", container + "/resources/limits", container + "/env"} {
		value, _ := fields.Get(object.Object, pointer)
		list, isList := value.([]any)
		mapping, isMap := value.(map[string]any)
		if (isList || isMap) && len(list)+len(mapping) == 0 {
			fields.Remove(object.Object, pointer)
		}
	}
	return object
}

func TestDropOmittedPredictsWhatTheNextApplyRemoves(t *testing.T) {
	s := newServer(t)
	for name, c := range map[string]struct{ edit, omitted string }{
		"nothing":                      {},
		"a variable":                   {omitted: "{name: MODE, value: live},"},
		"a field of a variable":        {omitted: ", value: live"},
		"a field of a port":            {omitted: ", name: http"},
		"an atomic list":               {omitted: "args: [serve, fast],"},
		"an atomic map":                {omitted: "nodeSelector: {zone: a, disk: ssd},"},
		"a list that another took":     {omitted: "args: [serve, fast],", edit: inContainer("args: [idle]")},
		"an empty map that was filled": {omitted: "resources: {},", edit: inContainer("resources: {limits: {cpu: 1}}")},
		"our part of a keyed list": {
			omitted: `env: [{name: MODE, value: live}, {name: SIZE, value: "1"}],`, edit: inContainer("env: [{name: EXTRA, value: x}]"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, predicted := s.install(t)
			if c.edit != "" {
				predicted = s.edit(t, predicted, c.edit)
			}
			require.Contains(t, ourPod, c.omitted)
			next := deployment(t, predicted.GetName(), strings.Replace(ourPod, c.omitted, "", 1))
			fields.DropOmitted(predicted, next, us)
			requireSameContent(t, s.apply(t, next, us), withoutEmpty(predicted))
		})
	}
}
