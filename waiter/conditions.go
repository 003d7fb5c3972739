package waiter

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// condition is an entry of status.conditions. It is read leniently, since every controller has its own dialect.
type condition struct {
	kind, status, reason, message string
	// stale is set if the condition says that it is about an earlier generation.
	stale bool
}

// conditionOf returns the zero condition if the object has none of that type.
func conditionOf(object *unstructured.Unstructured, kind string) condition {
	entries, _ := statusOf(object)["conditions"].([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		if fields["type"] != kind {
			continue
		}
		found := condition{kind: kind}
		found.status, _ = fields["status"].(string)
		found.reason, _ = fields["reason"].(string)
		found.message, _ = fields["message"].(string)
		if fields["status"] == true {
			found.status = string(metav1.ConditionTrue)
		}
		observed, _ := observedGeneration(fields)
		found.stale = observed > 0 && observed < object.GetGeneration()
		return found
	}
	return condition{}
}

func (c condition) exists() bool  { return c.kind != "" }
func (c condition) isTrue() bool  { return c.status == string(metav1.ConditionTrue) }
func (c condition) isFalse() bool { return c.status == string(metav1.ConditionFalse) }

// brief reads "Ready is False: Provisioning".
func (c condition) brief() string { return joined(": ", joined(" is ", c.kind, c.status), c.reason) }

func statusOf(object *unstructured.Unstructured) map[string]any {
	status, _ := object.Object["status"].(map[string]any)
	return status
}

func phaseOf(object *unstructured.Unstructured) string {
	phase, _ := statusOf(object)["phase"].(string)
	return phase
}

// observedGeneration also reads one that is written as a string. A string that is no number, such as a hash, is none.
func observedGeneration(fields map[string]any) (int64, bool) {
	switch value := fields["observedGeneration"].(type) {
	case int64:
		return value, true
	case float64:
		return int64(value), true
	case string:
		if number, err := strconv.ParseInt(value, 10, 64); err == nil {
			return number, true
		}
	}
	return 0, false
}
