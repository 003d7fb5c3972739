package waiter

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// mostEvents is how many events are quoted for one object.
const mostEvents = 3

func (d *diagnosis) quoteWarnings(ctx context.Context, kind string, object metav1.Object) {
	for _, event := range latestEvents(d.warningsOf(ctx, object)) {
		d.add("event on "+kind, object.GetName(), quote(event), quote(event))
	}
}

// warningsOf reads the warnings of the whole namespace, which takes one request for any number of pods.
func (d *diagnosis) warningsOf(ctx context.Context, object metav1.Object) []corev1.Event {
	namespace := eventNamespace(object)
	all, err := d.warnings.get(namespace, func() ([]corev1.Event, error) {
		return d.listEvents(ctx, namespace, "type="+corev1.EventTypeWarning)
	})
	d.ok(err)
	var own []corev1.Event
	for i := range all {
		if all[i].InvolvedObject.UID == object.GetUID() {
			own = append(own, all[i])
		}
	}
	return own
}

// explainClaim quotes events of any type: that no volume fits, or no provisioner answers, counts as normal.
func (d *diagnosis) explainClaim(ctx context.Context, claim metav1.Object) {
	all, err := d.listEvents(ctx, claim.GetNamespace(), "involvedObject.uid="+string(claim.GetUID()))
	d.ok(err)
	for _, event := range latestEvents(all) {
		d.add("event on claim", claim.GetName(), quote(event), quote(event))
	}
}

func (d *diagnosis) listEvents(ctx context.Context, namespace, selector string) ([]corev1.Event, error) {
	found, err := list(ctx, d.client, d.client.Typed().CoreV1().Events(namespace).List, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return nil, err
	}
	return found.Items, nil
}

func eventNamespace(object metav1.Object) string {
	if object.GetNamespace() == "" {
		return metav1.NamespaceDefault
	}
	return object.GetNamespace()
}

// latestEvents keeps the last event of each reason, the newest first.
func latestEvents(all []corev1.Event) []corev1.Event {
	slices.Reverse(all) // times are in whole seconds, and the list is in order of creation
	slices.SortStableFunc(all, func(a, b corev1.Event) int { return lastSeen(b).Compare(lastSeen(a)) })
	var latest []corev1.Event
	for _, event := range all {
		if len(latest) < mostEvents && !slices.ContainsFunc(latest, func(kept corev1.Event) bool { return kept.Reason == event.Reason }) {
			latest = append(latest, event)
		}
	}
	return latest
}

func lastSeen(event corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.EventTime.Time
}

func quote(event corev1.Event) string { return joined(": ", event.Reason, event.Message) }
