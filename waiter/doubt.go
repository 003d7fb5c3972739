package waiter

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
)

// doubtFailure keeps waiting where the failure dates from before the change that is waited for.
func (t *tracker) doubtFailure(v *view, object *unstructured.Unstructured, result verdict) verdict {
	switch kind := kindOf(object); {
	case kind == kinds.Deployment:
		result.failed = !inheritsDeadline(t.Object, object)
	case (kind == kinds.CRD || isCustom(kind)) && t.Changed && time.Now().Before(t.patience):
		result.failed = t.readiness(t.Object).summary != result.summary
		v.againIn(time.Until(t.patience))
	}
	return result
}

// inheritsDeadline reports whether the deadline had passed before the wait began. The controller leaves the condition
// in place until the rollout makes progress, although its cause may just have been mended.
func inheritsDeadline(given, latest *unstructured.Unstructured) bool {
	before, err := objects.As[appsv1.Deployment](given)
	if err != nil {
		return false
	}
	now, err := objects.As[appsv1.Deployment](latest)
	if err != nil {
		return false
	}
	old, current := passedDeadline(before), passedDeadline(now)
	return old != nil && current != nil && old.LastUpdateTime.Equal(&current.LastUpdateTime)
}
