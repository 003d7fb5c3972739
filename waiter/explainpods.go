package waiter

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/kubeclient"
)

const (
	mostClaims = 3
	logLines   = 10
	logBytes   = 64 << 10
)

// explainPods describes those of the pods that are not ready.
func (d *diagnosis) explainPods(ctx context.Context, pods []*corev1.Pod) {
	pods = unreadyPods(pods)
	for _, pod := range pods {
		d.describePod(pod, d.podWarnings(ctx, pod))
	}
	d.explainClaimsOf(ctx, pods)
	if at := slices.IndexFunc(pods, hasRun); at >= 0 && d.depth == withLogs && d.log == nil {
		d.log = d.lastLines(ctx, pods[at])
	}
}

func (d *diagnosis) describePod(pod *corev1.Pod, warnings []corev1.Event) {
	state, message := podState(pod), podMessage(pod)
	isQuoted := func(event corev1.Event) bool { return strings.Contains(event.Message, message) }
	if slices.ContainsFunc(warnings, isQuoted) || len(warnings) > 0 && strings.HasSuffix(state, "ImagePullBackOff") {
		message = ""
	}
	text := state
	if container, _ := culprit(pod); container.RestartCount > 0 {
		text += ", " + counted(container.RestartCount, "restart")
	}
	d.add("pod", pod.Name, anonymous(pod, state+message), joined(": ", text, message))
	for _, event := range warnings {
		d.add("event on pod", pod.Name, anonymous(pod, quote(event)), quote(event))
	}
}

// anonymous removes from a text what tells one replica from another, so that their causes fold.
func anonymous(pod *corev1.Pod, text string) string {
	for _, particular := range []string{pod.Name, string(pod.UID), pod.Status.PodIP} {
		if particular != "" {
			text = strings.ReplaceAll(text, particular, "")
		}
	}
	return text
}

// podWarnings leaves out what the pod has got past, and what only repeats its state.
func (d *diagnosis) podWarnings(ctx context.Context, pod *corev1.Pod) []corev1.Event {
	return latestEvents(slices.DeleteFunc(d.warningsOf(ctx, pod), func(event corev1.Event) bool {
		switch event.Reason {
		case "FailedScheduling":
			return pod.Spec.NodeName != ""
		case "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox":
			return hasRun(pod)
		}
		return event.Reason == "BackOff" || strings.HasPrefix(event.Message, "Error: ") && strings.Count(event.Message, " ") == 1
	}))
}

func (d *diagnosis) explainClaimsOf(ctx context.Context, pods []*corev1.Pod) {
	asked := map[string]bool{}
	for _, pod := range pods {
		for _, name := range claimsOf(pod) {
			if pod.Spec.NodeName != "" || asked[name] || len(asked) == mostClaims {
				continue
			}
			asked[name] = true
			claim, err := get(ctx, d.client, d.client.Typed().CoreV1().PersistentVolumeClaims(pod.Namespace).Get, name)
			if !apierrors.IsNotFound(err) && d.ok(err) && claim.Status.Phase != corev1.ClaimBound {
				d.add("claim", name, string(claim.Status.Phase), string(claim.Status.Phase))
				d.explainClaim(ctx, claim)
			}
		}
	}
}

func claimsOf(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}

func hasRun(pod *corev1.Pod) bool {
	container, _ := culprit(pod)
	return container.State.Running != nil || lastExit(container) != nil
}

// lastLines prefers the run that crashed to one that has only just begun.
func (d *diagnosis) lastLines(ctx context.Context, pod *corev1.Pod) []string {
	container, _ := culprit(pod)
	crashedBefore := container.State.Terminated == nil && container.LastTerminationState.Terminated != nil
	for _, previous := range []bool{crashedBefore, !crashedBefore} {
		options := &corev1.PodLogOptions{
			Container: container.Name, Previous: previous, TailLines: new(int64(logLines)), LimitBytes: new(int64(logBytes)),
		}
		body, err := kubeclient.Call(ctx, d.client, func(ctx context.Context) ([]byte, error) {
			return d.client.Typed().CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).MaxRetries(0).DoRaw(ctx)
		})
		// The kubelet answers 200 with this text when the container has just been collected.
		if err == nil && len(body) > 0 && !strings.HasPrefix(string(body), "unable to retrieve container logs") {
			return cleanLog(string(body))
		}
	}
	return nil
}

func cleanLog(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(printable(line), " "); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
