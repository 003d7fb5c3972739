package write

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
)

// clientSideManager is the field manager of a plain `kubectl apply`.
const clientSideManager = "kubectl-client-side-apply"

// takeOverClientSideFields makes the fields of `kubectl apply` ours, so that leaving one out of the input removes it,
// as it would have under kubectl.
func (j *job) takeOverClientSideFields(ctx context.Context) error {
	if !j.isAdopting() {
		return nil
	}
	return j.untilFresh(ctx, func(ctx context.Context) error {
		if j.live == nil {
			return nil
		}
		patch, err := csaupgrade.UpgradeManagedFieldsPatch(j.live, sets.New(clientSideManager), j.options.Manager)
		if err != nil || patch == nil {
			return err
		}
		stored, err := j.Client.Patch(ctx, j.live, types.JSONPatchType, patch, j.options)
		if err == nil {
			j.live = stored
		}
		return err
	})
}

// isAdopting goes by the label and not by the verb, since an adoption that was killed is planned as an update.
func (j *job) isAdopting() bool {
	return !j.action.Shared && (j.action.Adopted || j.change.Action == plan.Adopt) && marks.Owner(j.live) != j.Installation
}
