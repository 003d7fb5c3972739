package write

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/kubeclient"
)

// scaleManager holds a replica count that a replacement carried over and that the input does not set.
const scaleManager = marks.Manager + "-scale"

// replace deletes the object and creates its successor, once the server has said that it would accept that.
func (j *job) replace(ctx context.Context) error {
	successor, scaled := j.successor()
	if err := j.checkSuccessor(ctx, successor); err != nil {
		return err
	}
	dependents := metav1.DeletePropagationBackground
	switch j.action.GroupKind() {
	case kinds.Job:
		dependents = metav1.DeletePropagationForeground // two runs must not overlap
	case kinds.StatefulSet:
		dependents = metav1.DeletePropagationOrphan
		if err := j.growClaims(ctx); err != nil {
			return err
		}
		if err := j.markDependents(ctx); err != nil {
			return err
		}
	}
	old := j.live.DeepCopy()
	old.SetResourceVersion("")
	gone, err := j.Client.Delete(ctx, old, dependents)
	if err == nil && !gone {
		err = j.Waiter.WaitForDeletion(ctx, j.live)
	}
	if err == nil {
		err = j.create(ctx, successor)
	}
	if err != nil || !scaled {
		return err
	}
	// Unless another manager holds the count too, our next apply would reset it by leaving it out.
	count := stub(j.live)
	fields.Carry(count, j.live, []string{plan.ReplicasPointer})
	j.live, err = j.Client.Apply(ctx, count, kubeclient.WriteOptions{Manager: scaleManager, Force: true})
	return err
}

// successor returns the object to create, and whether it has a replica count that the input leaves to others.
func (j *job) successor() (successor *unstructured.Unstructured, scaled bool) {
	successor = j.object.DeepCopy()
	fields.Carry(successor, j.live, j.action.Yield)
	if _, declared := fields.Get(successor.Object, plan.ReplicasPointer); !declared {
		fields.Carry(successor, j.live, []string{plan.ReplicasPointer})
		_, scaled = fields.Get(successor.Object, plan.ReplicasPointer)
	}
	return successor, scaled
}

// checkSuccessor makes a dry create, which passes validation and admission before it finds the name taken.
// A quota or a port that the old object holds is no reason to stop.
func (j *job) checkSuccessor(ctx context.Context, successor *unstructured.Unstructured) error {
	_, err := j.Client.Create(ctx, successor, kubeclient.WriteOptions{Manager: j.options.Manager, DryRun: true})
	causes := causesOf(err)
	heldByOld := len(causes) > 0 && !slices.ContainsFunc(causes, func(cause metav1.StatusCause) bool {
		return !strings.Contains(cause.Message, allocated)
	})
	if apierrors.IsAlreadyExists(err) || heldByOld || apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota") {
		return nil
	}
	return err
}
