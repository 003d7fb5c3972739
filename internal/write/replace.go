package write

import (
	"context"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/linger"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
)

// scaleManager holds a replica count that a replacement carried over and that the input does not set.
const scaleManager = marks.Manager + "-scale"

// replace deletes the object and creates its successor, once the server has said that it would accept that.
func (j *job) replace(ctx context.Context) error {
	j.carry()
	if err := j.checkSuccessor(ctx); err != nil {
		return err
	}
	// What is carried over exists only in the old object, so it goes into the record before that is deleted.
	if len(j.carried) > 0 {
		j.Ledger.Amend(j.action.ID, func(entry *record.Entry) { entry.Carried = j.carried })
		if err := j.Ledger.Save(ctx); err != nil {
			return err
		}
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
	if err := context.Cause(ctx); err != nil {
		return err
	}
	ctx, cancel := linger.After(ctx)
	defer cancel()
	old := j.live.DeepCopy()
	old.SetResourceVersion("")
	gone, err := j.Client.Delete(ctx, old, dependents)
	if err == nil && !gone {
		err = j.Waiter.WaitForDeletion(ctx, j.live)
	}
	if err != nil {
		return err
	}
	return j.create(ctx)
}

// carry notes the live values that the input leaves to others: the yielded fields, and a replica count that it does not set.
func (j *job) carry() {
	pointers := slices.Clone(j.action.Yield)
	if !j.declaresReplicas() {
		pointers = append(pointers, plan.ReplicasPointer)
	}
	j.carried = map[string]any{}
	for _, pointer := range pointers {
		if value, present := fields.Get(j.live.Object, pointer); present {
			j.carried[pointer] = value
		}
	}
}

func (j *job) declaresReplicas() bool {
	_, declared := fields.Get(j.object.Object, plan.ReplicasPointer)
	return declared
}

// successor returns the object with what is carried over from its predecessor, if it had one.
func (j *job) successor() *unstructured.Unstructured {
	if len(j.carried) == 0 {
		return j.object
	}
	successor := j.object.DeepCopy()
	for _, pointer := range slices.Sorted(maps.Keys(j.carried)) {
		// After a kill, the input may have changed its mind.
		if slices.Contains(j.action.Yielded, pointer) || pointer == plan.ReplicasPointer && !j.declaresReplicas() {
			fields.Set(successor.Object, pointer, runtime.DeepCopyJSONValue(j.carried[pointer]))
		}
	}
	return successor
}

// handOverScale lets another manager hold a count that was carried over. Else our next apply would reset it by leaving it out.
func (j *job) handOverScale(ctx context.Context) error {
	replicas, present := fields.Get(j.live.Object, plan.ReplicasPointer)
	if _, carried := j.carried[plan.ReplicasPointer]; !carried || !present || j.declaresReplicas() {
		return nil
	}
	count := stub(j.live)
	fields.Set(count.Object, plan.ReplicasPointer, replicas)
	stored, err := j.Client.Apply(ctx, count, kubeclient.WriteOptions{Manager: scaleManager})
	if len(kubeclient.Conflicts(err)) > 0 {
		return nil // someone has scaled it since, and holds it
	}
	if err == nil {
		j.live = stored
	}
	return err
}

// checkSuccessor makes a dry create, which passes validation and admission before it finds the name taken.
// A quota or a port that the old object holds is no reason to stop.
func (j *job) checkSuccessor(ctx context.Context) error {
	_, err := j.Client.Create(ctx, j.successor(), kubeclient.WriteOptions{Manager: j.options.Manager, DryRun: true})
	causes := causesOf(err)
	heldByOld := len(causes) > 0 && !slices.ContainsFunc(causes, func(cause metav1.StatusCause) bool {
		return !strings.Contains(cause.Message, allocated)
	})
	if apierrors.IsAlreadyExists(err) || heldByOld || apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota") {
		return nil
	}
	return err
}
