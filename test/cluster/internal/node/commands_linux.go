package node

import "example.com/installer/test/cluster/internal/state"

// The command lines of the cluster's programs. They run in the cluster's folder.
var (
	etcd = []string{
		"etcd", "--data-dir=/var/lib/etcd", "--unsafe-no-fsync", "--quota-backend-bytes=8589934592", "--log-level=warn",
		"--listen-client-urls=http://127.0.0.1:2379", "--advertise-client-urls=http://127.0.0.1:2379",
	}
	apiServer = []string{
		"kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--advertise-address=" + nodeIP,
		"--service-cluster-ip-range=10.96.0.0/16", "--authorization-mode=RBAC", "--allow-privileged",
		"--client-ca-file=ca.crt", "--tls-cert-file=apiserver.crt", "--tls-private-key-file=apiserver.key",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=service-accounts.key", "--service-account-signing-key-file=service-accounts.key",
		"--kubelet-preferred-address-types=InternalIP",
		"--kubelet-client-certificate=apiserver.crt", "--kubelet-client-key=apiserver.key",
		"--requestheader-client-ca-file=proxy-ca.crt", "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=proxy.crt", "--proxy-client-key-file=proxy.key",
		"--audit-policy-file=" + state.AuditPolicy, "--audit-log-path=" + state.AuditLog,
		"--audit-log-maxsize=100000", // never rotated, since tests read all of it
	}
	controllerManager = []string{
		"kube-controller-manager", "--kubeconfig=" + innerKubeconfig, "--leader-elect=false", "--secure-port=0",
		"--service-account-private-key-file=service-accounts.key", "--root-ca-file=ca.crt",
		"--kube-api-qps=200", "--kube-api-burst=400", "--flex-volume-plugin-dir=/var/lib/volume-plugins",
		"--node-monitor-grace-period=10m", // a busy machine is not a lost node
	}
	containerd = []string{"containerd", "--config=config/containerd.toml"}
	registry   = []string{"./" + state.RegistryProgram, state.RegistryAddress, state.Images}
	scheduler  = []string{"kube-scheduler", "--kubeconfig=" + innerKubeconfig, "--leader-elect=false", "--secure-port=0"}
	kubelet    = []string{
		"kubelet", "--config=config/kubelet.yaml", "--kubeconfig=" + innerKubeconfig, "--node-ip=" + nodeIP,
		"--housekeeping-interval=1m",
	}
	// The zeros keep kube-proxy from changing the machine's settings.
	kubeProxy = []string{
		"kube-proxy", "--kubeconfig=" + innerKubeconfig, "--cluster-cidr=" + podCIDR, "--oom-score-adj=0",
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0",
	}
	coreDNS = []string{"coredns", "-conf", "config/Corefile"}
)
