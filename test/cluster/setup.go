package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/installer/test/cluster/internal/state"
	"example.com/installer/test/cluster/internal/volumes"
)

// setUp takes a starting cluster to where a test can use it.
func (c *Cluster) setUp(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.setUpAPI(ctx) })
	if !c.state.ControlPlaneOnly {
		group.Go(func() error { return c.loadDefaultImages(ctx) })
	}
	return group.Wait()
}

func (c *Cluster) setUpAPI(ctx context.Context) error {
	type step struct {
		what string
		try  func(context.Context) error
	}
	steps := []step{
		{"credentials", c.connect},
		{"the API server", c.apiReady},
		{"the administrators' role binding", c.bindAdmins},
		{"the StorageClass", c.createStorageClass},
		{"the controller manager", func(ctx context.Context) error { return c.namespaceReady(ctx, metav1.NamespaceDefault) }},
	}
	if !c.state.ControlPlaneOnly {
		steps = append(steps, step{"the node", c.nodeReady})
	}
	for _, step := range steps {
		if err := await(ctx, step.what, step.try); err != nil {
			return err
		}
	}
	return nil
}

// await tries until there is no error, and reports the last one if ctx ends first.
func await(ctx context.Context, what string, try func(context.Context) error) error {
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w: %w", what, ctx.Err(), err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (c *Cluster) connect(context.Context) (err error) {
	if c.system, err = systemClient(c.state); err != nil {
		return err
	}
	if c.config, err = loadConfig(c.state.Path(state.SystemKubeconfig)); err != nil { // for the server's address
		return err
	}
	if err := c.writeKubeconfig(c.Kubeconfig, AdminUser, true); err != nil {
		return err
	}
	c.config, err = loadConfig(c.Kubeconfig)
	return err
}

func (c *Cluster) apiReady(ctx context.Context) error {
	return c.system.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}

func (c *Cluster) bindAdmins(ctx context.Context) error {
	binding := rbacapply.ClusterRoleBinding(adminGroup).
		WithRoleRef(rbacapply.RoleRef().WithKind("ClusterRole").WithName("cluster-admin")).
		WithSubjects(rbacapply.Subject().WithKind("Group").WithName(adminGroup))
	_, err := c.system.RbacV1().ClusterRoleBindings().Apply(ctx, binding, metav1.ApplyOptions{FieldManager: "testcluster"})
	return err
}

func (c *Cluster) createStorageClass(ctx context.Context) error {
	classes := c.system.StorageV1().StorageClasses()
	if c.state.Backend == state.Kind { // kind brings the class and its provisioner
		_, err := classes.Patch(ctx, "standard", types.MergePatchType, []byte(`{"allowVolumeExpansion":true}`), metav1.PatchOptions{})
		return err
	}
	_, err := classes.Create(ctx, &storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner:          volumes.Provisioner,
		VolumeBindingMode:    new(storagev1.VolumeBindingWaitForFirstConsumer),
		AllowVolumeExpansion: new(true),
	}, metav1.CreateOptions{})
	return err
}

// namespaceReady fails until the namespace has what a pod needs to be admitted and to start.
func (c *Cluster) namespaceReady(ctx context.Context, namespace string) error {
	_, accountErr := c.system.CoreV1().ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
	_, caErr := c.system.CoreV1().ConfigMaps(namespace).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
	return errors.Join(accountErr, caErr)
}

func (c *Cluster) nodeReady(ctx context.Context) error {
	nodes, err := c.system.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if len(nodes.Items) == 0 {
		return errors.New("it has not registered")
	}
	node := nodes.Items[0]
	ready := slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
	})
	if !ready || len(node.Spec.Taints) > 0 {
		return fmt.Errorf("conditions %v, taints %v", node.Status.Conditions, node.Spec.Taints)
	}
	return nil
}
