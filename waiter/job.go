package waiter

import (
	"cmp"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

func jobReadiness(job *batchv1.Job) verdict {
	for _, c := range job.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobComplete:
			return passed()
		case c.Type == batchv1.JobFailed, c.Type == batchv1.JobFailureTarget: // the second is as final, and comes sooner
			return failure("%s", cmp.Or(c.Reason, string(batchv1.JobFailed)))
		}
	}
	if job.Spec.Suspend != nil && *job.Spec.Suspend {
		return waiting("suspended").because("it does not run until spec.suspend is cleared")
	}
	want := replicas(job.Spec.Completions)
	result := waiting("%d of %s", job.Status.Succeeded, counted(want, "completion"))
	if job.Status.Failed > 0 {
		result.summary += ", " + counted(job.Status.Failed, "failed pod")
	}
	return result
}
