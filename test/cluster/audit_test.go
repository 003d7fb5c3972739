package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
)

func TestTheAuditLogTellsUsersApartAndWritesFromTheRest(t *testing.T) {
	k := newKubectl(t)
	writer, stranger := k.namespace+"-writer", k.namespace+"-stranger"
	asWriter := "--kubeconfig=" + k.cluster.KubeconfigFor(t, writer, true) + " "
	k.run(asWriter + "create configmap tried --dry-run=server")
	k.run(asWriter + "auth can-i create configmaps")
	k.run(asWriter + "create configmap made")
	k.run(asWriter + "delete configmap made --dry-run=server")
	_, err := k.try("", "--kubeconfig="+k.cluster.KubeconfigFor(t, stranger, false)+" delete configmap made")
	require.Error(t, err)

	for user, want := range map[string]cluster.AuditEvent{
		writer:   {Verb: "create", Resource: "configmaps", Namespace: k.namespace, Name: "made", Code: 201},
		stranger: {Verb: "delete", Resource: "configmaps", Namespace: k.namespace, Name: "made", Code: 403},
	} {
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			events, err := k.cluster.Audit(user)
			require.NoError(t, err)
			writes := cluster.Writes(events)
			require.Len(t, writes, 1)
			want.URI = writes[0].URI
			require.Equal(t, want, writes[0])
		}, 10*time.Second, 100*time.Millisecond, user)
	}
}
