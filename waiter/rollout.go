package waiter

import (
	"cmp"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	deadlineExceeded = "ProgressDeadlineExceeded"
	onDeleteAdvice   = "its update strategy is OnDelete: the old pods stay until someone deletes them"
)

// rollout is the state of any workload that keeps a number of pods running.
type rollout struct {
	noun                            string
	generation, observed            int64
	want, total, updated, available int32
	held                            int32 // pods that a partition keeps at the old revision
}

func (r rollout) isOutdated() bool { return r.observed >= r.generation && r.updated < r.want-r.held }

// serving is how many of the available pods are certainly not ones that are still to be replaced.
func (r rollout) serving() int32 { return max(r.available-max(r.total-r.updated-r.held, 0), 0) }

func (r rollout) verdict() verdict {
	switch {
	case r.observed < r.generation:
		return unobserved(r.generation)
	case r.isOutdated() && r.total > r.updated:
		return waiting("%d of %s updated", r.updated, counted(r.want-r.held, r.noun))
	case r.serving() < r.want || r.isOutdated():
		return waiting("%d of %s", r.serving(), counted(r.want, r.noun))
	case r.total > r.want:
		return waiting("%s still running", counted(r.total-r.want, "old "+r.noun))
	}
	return passed()
}

// deploymentReadiness does not ask kstatus, which never passes a paused Deployment.
func deploymentReadiness(deployment *appsv1.Deployment) verdict {
	state := deployment.Status
	result := rollout{
		noun: "replica", generation: deployment.Generation, observed: state.ObservedGeneration,
		want: replicas(deployment.Spec.Replicas), total: state.Replicas, updated: state.UpdatedReplicas, available: state.AvailableReplicas,
	}.verdict()
	switch {
	case result.ready || state.ObservedGeneration < deployment.Generation:
	case deployment.Spec.Paused:
		result.summary = "paused, " + result.summary
		return result.because("it does not roll out until spec.paused is cleared")
	case passedDeadline(deployment) != nil:
		return failure("%s, %s", deadlineExceeded, result.summary)
	}
	return result
}

func passedDeadline(deployment *appsv1.Deployment) *appsv1.DeploymentCondition {
	for i, c := range deployment.Status.Conditions {
		if c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse && c.Reason == deadlineExceeded {
			return &deployment.Status.Conditions[i]
		}
	}
	return nil
}

// statefulSetReadiness does not ask kstatus, which passes any OnDelete set and ignores minReadySeconds.
func statefulSetReadiness(set *appsv1.StatefulSet) verdict {
	state := set.Status
	progress := rollout{
		noun: "replica", generation: set.Generation, observed: state.ObservedGeneration, held: partition(set),
		want: replicas(set.Spec.Replicas), total: state.Replicas, updated: state.UpdatedReplicas, available: state.AvailableReplicas,
	}
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return progress.onDeleteVerdict()
	}
	return progress.verdict()
}

func partition(set *appsv1.StatefulSet) int32 {
	if update := set.Spec.UpdateStrategy.RollingUpdate; update != nil && update.Partition != nil {
		return min(*update.Partition, replicas(set.Spec.Replicas))
	}
	return 0
}

func daemonSetReadiness(set *appsv1.DaemonSet) verdict {
	state := set.Status
	progress := rollout{
		noun: "pod", generation: set.Generation, observed: state.ObservedGeneration, want: state.DesiredNumberScheduled,
		total: state.CurrentNumberScheduled, updated: state.UpdatedNumberScheduled, available: state.NumberAvailable,
	}
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return progress.onDeleteVerdict()
	}
	return progress.verdict()
}

func (r rollout) onDeleteVerdict() verdict {
	if r.isOutdated() && r.total > r.updated {
		return r.verdict().because(onDeleteAdvice)
	}
	return r.verdict()
}

func replicaSetReadiness(set *appsv1.ReplicaSet) verdict {
	state := set.Status
	return rollout{
		noun: "replica", generation: set.Generation, observed: state.ObservedGeneration,
		want: replicas(set.Spec.Replicas), total: state.Replicas, updated: state.Replicas, available: state.AvailableReplicas,
	}.verdict()
}

// confirmed also asks kstatus, for the kinds that it is right about.
func confirmed(own readiness) readiness {
	return func(object *unstructured.Unstructured) verdict {
		result := own(object)
		if !result.ready {
			return result
		}
		if computed, err := status.GetLegacyConditionsFn(object)(object); err == nil && computed.Status != status.CurrentStatus {
			return waiting("%s", cmp.Or(computed.Message, computed.Status.String()))
		}
		return result
	}
}

func replicas(given *int32) int32 {
	if given == nil {
		return 1
	}
	return *given
}
