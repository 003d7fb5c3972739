package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/installer/test/cluster"
)

// siteWithStoredRecord puts the record that the first version wrote, marked as having a format, into a cluster of its own.
// Of the objects that it lists, the namespace, the ConfigMaps and the claim are there.
func siteWithStoredRecord(t *testing.T, format string) *site {
	t.Helper()
	t.Parallel()
	s := newSiteOn(t, cluster.ControlPlane(t)) // its names are fixed
	text, err := os.ReadFile("../../internal/record/testdata/format-1/installer.fixture.json")
	require.NoError(t, err)
	head := &corev1.Secret{}
	require.NoError(t, json.Unmarshal(text, head))
	head.Data["format"] = []byte(format)
	_, err = s.api.CoreV1().Secrets(head.Namespace).Create(t.Context(), head, metav1.CreateOptions{})
	require.NoError(t, err)

	const object = "{apiVersion: v1, kind: %s, metadata: {name: %s, labels: {installer/name: fixture}}, %s}\n---\n"
	output, err := s.tryKubectl(fmt.Sprintf(object, "Namespace", "fixture", "")+
		fmt.Sprintf(object, "ConfigMap", "inherited", "")+fmt.Sprintf(object, "ConfigMap", "tuning", "")+
		fmt.Sprintf(object, "PersistentVolumeClaim", "archive", "spec: "+claimSpec("1Gi")), "-n", "fixture", "create", "-f", "-")
	require.NoError(t, err, output)
	return s
}

func TestAnInstallationRecordedInFormat1IsListedExaminedAndRemoved(t *testing.T) {
	s := siteWithStoredRecord(t, "1")
	s.withoutWriting(func() {
		s.ok("list").says("fixture", "1.4.0", "installed")
		s.exits(1, "status", "--name", "fixture").says("StatefulSet fixture/db", "PersistentVolumeClaim fixture/archive").omits("Job fixture/migrate")
	})

	actions := s.ok("deinit", "--name", "fixture", "--yes", "-o", "json").result().actions()
	require.Subset(t, actions, map[string]string{
		"ConfigMap/inherited": "delete", "ConfigMap/tuning": "keep", "PersistentVolumeClaim/archive": "keep", "Namespace/fixture": "keep",
	})
	require.Equal(t, "configmap/tuning\npersistentvolumeclaim/archive", s.kubectl("-n", "fixture", "get", "configmaps,pvc", "-l", "installer/name", "-o", "name"))
	s.ok("list").says("fixture", "removed")
}

func TestARecordOfANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	s := siteWithStoredRecord(t, "999")
	s.write("app.yaml", configMap("settings", "a: b"))
	for _, command := range [][]string{{"status"}, {"deinit", "--yes", "--purge"}, {"init", "-f", "app.yaml"}} {
		s.refuses(append(command, "--name", "fixture")...).says("format 999", "use a newer installer")
	}
	s.withoutWriting(func() { s.ok("list").says("fixture", "unreadable") })
}
