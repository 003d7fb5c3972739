apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://{{.Dir}}/containerd.sock
authentication:
  x509: {clientCAFile: "{{.Dir}}/ca.crt"}
clusterDNS: ["{{.NodeIP}}"]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /var/lib/volume-plugins
maxPods: 250
# Changed Secrets reach pods sooner, and many pods can start at once.
syncFrequency: 10s
kubeAPIQPS: 200
kubeAPIBurst: 400
registryPullQPS: 0
# Root in a sandbox may not lower OOM scores or raise limits.
oomScoreAdj: 0
maxOpenFiles: 1024
# The machine's swap and disks are not the node's business.
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
