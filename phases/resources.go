package phases

import (
	"context"

	"example.com/installer/internal/work"
	"example.com/installer/manifests"
)

var resources = phase{
	name:  manifests.PhaseResources,
	short: "Apply custom resources and Ingresses, and wait for the rest",
	long: `Applies Ingresses and the custom resources that the component defines or serves. Then waits
for every custom resource and claim, for gates that moved here, and for the wait list.`,
	scope:   each,
	each:    applyAndFinish,
	objects: true,
	undo:    each,
}

func applyAndFinish(ctx context.Context, component work.Component) error {
	if err := component.Apply(ctx); err != nil {
		return err
	}
	return component.Finish(ctx)
}
