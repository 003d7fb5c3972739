package removal

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/internal/write"
	"example.com/installer/kubeclient"
	"example.com/installer/waiter"
)

const (
	retainClaims = `{"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain"}}}`
	observed     = "has(self.status.observedGeneration) && self.status.observedGeneration >= self.metadata.generation"
)

// protectClaims keeps a StatefulSet with `whenDeleted: Delete` from taking its claims with it.
// What becomes of them is for the plan to say.
func (r *Run) protectClaims(ctx context.Context, w *waiter.Waiter, set *plan.Action) error {
	if templates, _ := fields.Get(set.Live.Object, "/spec/volumeClaimTemplates"); set.GroupKind() != kinds.StatefulSet || templates == nil {
		return nil
	}
	if err := r.retain(ctx, w, set.Live); err != nil {
		return err
	}
	// The controller only frees the claims of pods that exist.
	return r.Client.Try(ctx, func(ctx context.Context) error {
		claims, err := r.claims(ctx, set.Namespace)
		for _, claim := range claims {
			owners := claim.GetOwnerReferences()
			others := slices.DeleteFunc(slices.Clone(owners), func(owner metav1.OwnerReference) bool { return owner.UID == set.Live.GetUID() })
			if err == nil && len(others) < len(owners) {
				err = r.patchMetadata(ctx, claim, map[string]any{"ownerReferences": others, "resourceVersion": claim.GetResourceVersion()})
			}
		}
		return err
	})
}

// retain changes the policy, and waits until the controller has seen that and so adds no more owner references.
func (r *Run) retain(ctx context.Context, w *waiter.Waiter, set *unstructured.Unstructured) error {
	policy, _ := fields.Get(set.Object, "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted")
	if policy != string(appsv1.DeletePersistentVolumeClaimRetentionPolicyType) || set.GetDeletionTimestamp() != nil {
		return nil
	}
	patched, err := r.Client.Patch(ctx, set, types.MergePatchType, []byte(retainClaims), kubeclient.WriteOptions{Manager: marks.Manager})
	if err != nil {
		return err
	}
	rule, err := waiter.CompileRule(observed)
	if err != nil {
		return err
	}
	return w.WaitForObjects(ctx, waiter.Target{Object: patched, Ready: rule})
}

// settleStatefulSet deals with the pods and claims of a StatefulSet that is gone. It has pods left
// only if a run was killed while it replaced the StatefulSet.
func (r *Run) settleStatefulSet(ctx context.Context, w *waiter.Waiter, set *plan.Action) error {
	if set.GroupKind() != kinds.StatefulSet || set.Verb != plan.Delete && set.Live != nil || r.Mode == plan.Orphaning {
		return nil
	}
	writer := write.Writer{Client: r.Client, Waiter: w, Installation: r.Installation}
	if err := writer.ClearStrays(ctx, set.ID, labels.Nothing()); err != nil || set.Claims == nil {
		return err
	}
	return r.inheritClaims(ctx, set)
}

// inheritClaims labels and records the claims of a StatefulSet that is gone. It looks for them afresh,
// since only now can there be no more.
func (r *Run) inheritClaims(ctx context.Context, set *plan.Action) error {
	claims, err := r.claims(ctx, set.Namespace)
	if err != nil {
		return err
	}
	live := &plan.Live{Claims: map[string]plan.Listing{set.Namespace: {Objects: claims}}}
	for _, claim := range plan.Removal(r.Ledger.Snapshot(), []record.Entry{set.Entry}, live, r.Mode) {
		if !claim.Inherited {
			continue
		}
		if err := r.label(ctx, claim.Live, &r.Installation); err != nil {
			return err
		}
		r.Ledger.Put(claim.Entry)
		r.mu.Lock()
		if !slices.ContainsFunc(r.Actions, func(action *plan.Action) bool { return action.ID == claim.ID }) {
			r.Actions = append(r.Actions, claim)
		}
		r.mu.Unlock()
	}
	return nil
}

func (r *Run) claims(ctx context.Context, namespace string) ([]*unstructured.Unstructured, error) {
	resource, err := r.Client.Resource(ctx, kinds.Claim.WithVersion("v1"))
	if err != nil {
		return nil, err
	}
	return r.Client.List(ctx, resource, kubeclient.ListOptions{Namespace: namespace, MetadataOnly: true})
}
