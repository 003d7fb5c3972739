package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/installer/test/cluster"
)

const claim = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
`

const podOnClaim = `
apiVersion: v1
kind: Pod
metadata: {name: db}
spec:
  securityContext: {runAsUser: 1234}
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  containers:
    - name: db
      image: ` + cluster.AppImage + `
      securityContext: {readOnlyRootFilesystem: true}
      volumeMounts: [{name: data, mountPath: /data}]
`

func TestAClaimBindsOnFirstUseAndKeepsItsDataUntilDeleted(t *testing.T) {
	k := newKubectl(t)
	const proxy = "/api/v1/namespaces/NAMESPACE/pods/db:8080/proxy/"
	k.pipe(claim, "create -f -")
	k.await("get events", "WaitForFirstConsumer")

	k.pipe(podOnClaim, "create -f -")
	k.await("get --raw "+proxy, "ok\n")
	k.pipe("precious", "replace -f - --validate=false --raw "+proxy+"file?path=/data/row")
	k.run("delete pod db")
	k.pipe(podOnClaim, "create -f -")
	k.await("get --raw "+proxy+"file?path=/data/row", "precious")

	k.run(`patch pvc data -p {"spec":{"resources":{"requests":{"storage":"2Gi"}}}}`)

	volume := k.run("get pvc data -o jsonpath={.spec.volumeName}")
	require.NotEmpty(t, volume)
	k.run("delete pod/db pvc/data")
	k.await("get pv "+volume, "NotFound")
}
