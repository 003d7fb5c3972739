package waiter

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

func podReadiness(pod *corev1.Pod) verdict {
	switch {
	case isPodReady(pod):
		return passed()
	case pod.Status.Phase == corev1.PodFailed:
		return failure("%s", podState(pod))
	case unusableImage(pod) != "":
		return failure("%s", unusableImage(pod))
	}
	return waiting("%s", podState(pod))
}

func isPodReady(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodRunning &&
		podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue && !isPodStale(pod)
}

// isPodStale reports a status from before a change to the pod itself. Older kubelets do not tell.
func isPodStale(pod *corev1.Pod) bool {
	return pod.Status.ObservedGeneration > 0 && pod.Status.ObservedGeneration < pod.Generation
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func containersOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// unusableImage returns the reason why one of the pod's images will never be pulled, if there is one.
func unusableImage(pod *corev1.Pod) string {
	for _, container := range containersOf(pod) {
		if w := container.State.Waiting; w != nil && (w.Reason == "InvalidImageName" || w.Reason == "ErrImageNeverPull") && !isPodStale(pod) {
			return w.Reason
		}
	}
	return ""
}

// culprit returns the container that keeps the pod from being ready: one that crashed, or else the first.
func culprit(pod *corev1.Pod) (corev1.ContainerStatus, bool) {
	unready := slices.DeleteFunc(containersOf(pod), func(c corev1.ContainerStatus) bool {
		return c.Ready || c.State.Terminated != nil && c.State.Terminated.ExitCode == 0 && c.RestartCount == 0
	})
	if len(unready) == 0 {
		return corev1.ContainerStatus{}, false
	}
	crashed := slices.IndexFunc(unready, func(c corev1.ContainerStatus) bool { return lastExit(c) != nil })
	return unready[max(crashed, 0)], true
}

func lastExit(container corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	return cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
}

// podState reads "CrashLoopBackOff, exit 3" or "Unschedulable".
func podState(pod *corev1.Pod) string {
	if pod.Status.Reason != "" {
		return pod.Status.Reason
	}
	if container, found := culprit(pod); found {
		return joined(": ", containerLabel(pod, container.Name), containerState(container))
	}
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return cmp.Or(scheduled.Reason, "not scheduled")
	}
	switch {
	case pod.Status.Phase == corev1.PodRunning:
		return "running, not ready"
	case pod.Status.Phase == corev1.PodPending && pod.Spec.NodeName != "":
		return "not started by node " + pod.Spec.NodeName
	}
	return cmp.Or(string(pod.Status.Phase), string(corev1.PodPending))
}

// containerLabel names a container unless it is the pod's only one.
func containerLabel(pod *corev1.Pod, name string) string {
	switch {
	case slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == name }):
		return "init container " + name
	case len(pod.Spec.Containers) > 1:
		return "container " + name
	}
	return ""
}

func containerState(container corev1.ContainerStatus) string {
	state, exit := "running, not ready", lastExit(container)
	if container.State.Waiting != nil {
		state = cmp.Or(container.State.Waiting.Reason, "waiting")
	} else if container.State.Terminated != nil {
		state = exit.Reason
	}
	if exit == nil {
		return state
	}
	if exit.Reason != state && exit.Reason != "Error" && exit.Reason != "Completed" {
		state = joined(", ", state, exit.Reason) // OOMKilled, StartError
	}
	return joined(", ", state, fmt.Sprintf("exit %d", exit.ExitCode))
}

// podMessage is the kubelet's or the scheduler's sentence on the pod's state, if that adds anything.
func podMessage(pod *corev1.Pod) string {
	container, _ := culprit(pod)
	var message string
	if w := container.State.Waiting; w != nil && w.Reason != "CrashLoopBackOff" {
		message = w.Message
	} else if exit := lastExit(container); exit != nil {
		message = exit.Message
	}
	return cmp.Or(pod.Status.Message, message, podCondition(pod, corev1.PodScheduled).Message, readinessGateMessage(pod))
}

func readinessGateMessage(pod *corev1.Pod) string {
	if ready := podCondition(pod, corev1.PodReady); ready.Reason == "ReadinessGatesNotReady" {
		return ready.Message
	}
	return ""
}
