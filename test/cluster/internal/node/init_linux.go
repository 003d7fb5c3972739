package node

import (
	"context"
	"io"
	"net"
	"os"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/installer/test/cluster/internal/state"
	"example.com/installer/test/cluster/internal/volumes"
)

// Init is process 1 of the node. It returns only if the node fails.
func Init(s state.State) error {
	ctx := context.Background()
	inherited := os.NewFile(3, "listener")
	outside, err := net.FileListener(inherited)
	if err != nil {
		return err
	}
	_ = inherited.Close() // or every program would inherit it
	if err := isolate(ctx, s); err != nil {
		return err
	}
	client, err := innerClient(s)
	if err != nil {
		return err
	}
	kills, err := new(net.ListenConfig).Listen(ctx, "unix", s.Path(killSocket))
	if err != nil {
		return err
	}

	programs := newSupervisor(s)
	go accept(outside, func(conn net.Conn) { forward(ctx, conn) })
	go accept(kills, func(net.Conn) { programs.kill(apiServer) })
	go func() {
		programs.start(etcd, apiServer)
		if !s.ControlPlaneOnly {
			programs.start(containerd, registry)
		}
		// The others would exit, or back off for long, without an API server.
		for client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() != nil {
			time.Sleep(100 * time.Millisecond)
		}
		programs.start(controllerManager)
		if !s.ControlPlaneOnly {
			programs.start(kubelet, scheduler, kubeProxy, coreDNS)
			volumes.Start(ctx, client, "/var/lib/volumes")
		}
	}()
	return <-programs.failed
}

func innerClient(s state.State) (kubernetes.Interface, error) {
	config, err := clientcmd.BuildConfigFromFlags("", s.Path(innerKubeconfig))
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return kubernetes.NewForConfig(config)
}

func accept(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, for now
			continue
		}
		go func() {
			handle(conn)
			_ = conn.Close()
		}()
	}
}

// forward joins a connection from outside to the API server, until either end closes.
func forward(ctx context.Context, client net.Conn) {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", apiAddress)
	if err != nil {
		_ = client.(*net.TCPConn).SetLinger(0) // a reset is the nearest thing to a refusal
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
