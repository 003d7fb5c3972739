package e2e

import (
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tryKubectl runs kubectl as the administrator, in the site's namespace, and returns both of its streams.
func (s *site) tryKubectl(stdin string, args ...string) (string, error) {
	expanded := []string{"--namespace", s.name}
	for _, arg := range args {
		expanded = append(expanded, s.expand(arg))
	}
	command := s.cluster.Kubectl(expanded...)
	command.Stdin = strings.NewReader(s.expand(stdin))
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return string(output) + stderr.String(), err
	}
	return strings.TrimSpace(string(output)), nil
}

func (s *site) kubectl(args ...string) string {
	s.t.Helper()
	output, err := s.tryKubectl("", args...)
	require.NoError(s.t, err, "kubectl %s: %s", strings.Join(args, " "), output)
	return output
}

// apply makes objects as someone else would: with a plain kubectl apply.
func (s *site) apply(manifests ...string) {
	s.t.Helper()
	output, err := s.tryKubectl(strings.Join(manifests, "\n---\n"), "apply", "-f", "-")
	require.NoError(s.t, err, output)
}

// get returns a field of an object, as in get("deployment/web", ".spec.replicas").
func (s *site) get(object, path string) string {
	s.t.Helper()
	return s.kubectl("get", object, "-o", "jsonpath={"+path+"}")
}

// exists reports whether an object is there. Its kind need not be.
func (s *site) exists(object string) bool {
	s.t.Helper()
	output, err := s.tryKubectl("", "get", object, "-o", "name")
	if err != nil {
		require.Regexp(s.t, `NotFound|doesn't have a resource type`, output)
	}
	return err == nil
}

// eventually waits until a check passes.
func (s *site) eventually(check func(*assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, check, patience, 200*time.Millisecond)
}
