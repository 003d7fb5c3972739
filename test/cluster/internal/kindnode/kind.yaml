apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
containerdConfigPatches:
  - |
    [plugins."io.containerd.grpc.v1.cri".registry]
    config_path = "/etc/containerd/certs.d"
nodes:
  - role: control-plane
    extraMounts:
      - {hostPath: {{printf "%q" .Dir}}, containerPath: /testcluster}
    kubeadmConfigPatches:
      - |
        kind: KubeletConfiguration
        maxPods: 250
        syncFrequency: 10s
      - |
        kind: ClusterConfiguration
        apiServer:
          extraArgs:
            audit-policy-file: /testcluster/audit.yaml
            audit-log-path: /testcluster/log/audit.log
            audit-log-maxsize: "100000"
          extraVolumes:
            - {name: testcluster, hostPath: /testcluster, mountPath: /testcluster}
