package cmd

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/installer/internal/engine"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
)

const (
	defaultTimeout = 5 * time.Minute
	// defaultPatience is shorter, since a server that does not answer at all is more often a wrong context than a slow start.
	defaultPatience = 20 * time.Second
)

type clusterFlags struct {
	connection *genericclioptions.ConfigFlags
	settings   engine.Cluster
}

func bindCluster(flags *pflag.FlagSet) *clusterFlags {
	connection := genericclioptions.NewConfigFlags(true)
	connection.CacheDir = nil // nothing is kept on this machine
	c := &clusterFlags{connection: connection, settings: engine.Cluster{
		RecordNamespace: record.DefaultNamespace, Timeout: defaultTimeout,
		Retries: kubeclient.DefaultRetries, Concurrency: kubeclient.DefaultConcurrency,
	}}
	s := &c.settings
	c.connection.AddFlags(flags)
	flags.Lookup("namespace").Usage = "namespace for objects that name none, over that of installer.yaml"
	flags.StringVar(&s.RecordNamespace, "record-namespace", s.RecordNamespace, "namespace that holds the record and the lock")
	flags.DurationVar(&s.Timeout, "timeout", s.Timeout, "how long each gate waits")
	flags.IntVar(&s.Retries, "retries", s.Retries, "how often a request is sent again after a temporary failure")
	flags.IntVar(&s.Concurrency, "concurrency", s.Concurrency, "how many requests are in flight at once")
	return c
}

func (c *clusterFlags) check() error {
	switch {
	case c == nil:
	case c.settings.Timeout <= 0:
		return errors.New("--timeout must be above 0")
	case c.settings.Retries < 0:
		return errors.New("--retries must not be negative")
	case c.settings.Concurrency < 1:
		return errors.New("--concurrency must be at least 1")
	case len(validation.IsDNS1123Label(c.settings.RecordNamespace)) > 0:
		return fmt.Errorf("--record-namespace: %q is no name of a namespace", c.settings.RecordNamespace)
	}
	return nil
}

func (c *clusterFlags) cluster(command *cobra.Command) engine.Cluster {
	cluster := c.settings
	cluster.Config, cluster.Patience = c.config, defaultPatience
	if command.Flags().Changed("timeout") {
		cluster.Patience = cluster.Timeout
	}
	return cluster
}

func (c *clusterFlags) config() (*rest.Config, string, error) {
	loader := c.connection.ToRawKubeConfigLoader()
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// With nothing to go by, client-go makes up localhost:8080.
	if raw, _ := loader.RawConfig(); config.Host == clientcmd.ClusterDefaults.Server && *c.connection.APIServer == "" &&
		raw.Contexts[raw.CurrentContext] == nil && *c.connection.Context == "" {
		return nil, "", errors.New("no cluster is chosen: set KUBECONFIG, or give --kubeconfig or --context")
	}
	config.UserAgent = "installer/" + version()
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}
