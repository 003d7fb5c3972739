// Command installer takes a Kubernetes cluster from empty to a working platform, and back.
package main

import (
	"context"
	"os"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // kubeconfigs that name an auth provider
	"k8s.io/klog/v2"

	"example.com/installer/cmd"
)

func main() {
	// client-go logs what it also returns as errors, and would do so past the masking of secrets.
	klog.SetLogger(klog.New(nil))
	os.Exit(cmd.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
