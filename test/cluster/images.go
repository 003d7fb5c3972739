package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/installer/test/cluster/internal/keeper"
	"example.com/installer/test/cluster/internal/state"
	"example.com/installer/test/images"
)

const (
	// AppImage runs test/images/app. It is on every node.
	AppImage = state.RegistryHost + "/app:1"
	// AppImageV2 is AppImage under another tag, for upgrades.
	AppImageV2 = state.RegistryHost + "/app:2"
	// ArgoCDStandinImage is on the node after LoadArgoCDStandin.
	ArgoCDStandinImage = state.RegistryHost + "/argocd-standin:1"
)

// LoadImage builds an image and puts it on the node as ref, which is HOST/NAME:TAG.
// One below installer.test can also be pulled, so it suits imagePullPolicy: Always.
func (c *Cluster) LoadImage(ctx context.Context, ref string, spec images.Spec) error {
	if c.state.ControlPlaneOnly {
		return errors.New("a control plane has no node to load images into")
	}
	image, err := c.build(ctx, spec)
	if err != nil {
		return err
	}
	return c.load(ctx, ref, image)
}

// LoadArgoCDStandin loads ArgoCDStandinImage, which can replace every image in Argo CD's install manifest.
func (c *Cluster) LoadArgoCDStandin(ctx context.Context) error {
	return c.LoadImage(ctx, ArgoCDStandinImage, images.ArgoCDStandin)
}

// loadDefaultImages builds while the cluster starts.
func (c *Cluster) loadDefaultImages(ctx context.Context) error {
	pause, err := c.build(ctx, images.Pause)
	if err != nil {
		return err
	}
	app, err := c.build(ctx, images.App)
	if err != nil {
		return err
	}
	for ref, image := range map[string]*images.Image{state.PauseImage: pause, AppImage: app, AppImageV2: app} {
		if err := await(ctx, "containerd", func(ctx context.Context) error { return c.load(ctx, ref, image) }); err != nil {
			return err
		}
	}
	return nil
}

// build works in the cluster's folder, which is removed even if this process is killed.
func (c *Cluster) build(ctx context.Context, spec images.Spec) (*images.Image, error) {
	dir, err := os.MkdirTemp(c.Dir(), "build-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return images.Build(ctx, dir, spec)
}

func (c *Cluster) load(ctx context.Context, ref string, image *images.Image) error {
	host, name, _ := strings.Cut(ref, "/")
	repository, tag, tagged := strings.Cut(name, ":")
	if !tagged {
		return fmt.Errorf("image %q is not HOST/NAME:TAG", ref)
	}
	archive, err := image.Archive(ref)
	if err != nil {
		return err
	}
	if err := keeper.BackendOf(c.state).Import(ctx, bytes.NewReader(archive)); err != nil {
		return fmt.Errorf("loading %s: %w", ref, err)
	}
	if host != state.RegistryHost {
		return nil
	}
	return image.Publish(c.state.Path(state.Images), repository, tag)
}
