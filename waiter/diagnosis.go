package waiter

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/installer/kubeclient"
)

const (
	diagnosisTimeout = 5 * time.Second
	mostCauses       = 10
	// listLimit bounds what a diagnosis reads of one kind.
	listLimit = 1000
)

type depth bool

const (
	withLogs    depth = true
	withoutLogs depth = false
)

// diagnosis gathers why one object is pending. It does what it can: a request that fails costs only its own findings.
type diagnosis struct {
	client   *kubeclient.Client
	depth    depth
	warnings *memo[string, []corev1.Event] // by namespace; shared by the diagnoses made together

	causes []*cause
	log    []string
	err    error // the first request that failed
}

// cause is one finding, and all the objects that it holds for.
type cause struct {
	key, noun, text string
	names           []string
}

// diagnose returns a diagnosis for each finding, under a short deadline of its own.
func diagnose(ctx context.Context, client *kubeclient.Client, findings []finding, how depth) []*diagnosis {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	var running sync.WaitGroup
	warnings := &memo[string, []corev1.Event]{}
	diagnoses := make([]*diagnosis, len(findings))
	for i, found := range findings {
		diagnoses[i] = &diagnosis{client: client, depth: how, warnings: warnings}
		if found.explain != nil {
			running.Go(func() { found.explain(ctx, diagnoses[i]) })
		}
	}
	running.Wait()
	return diagnoses
}

// say adds a cause that is about no object in particular.
func (d *diagnosis) say(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	d.add("", "", text, text)
}

// add adds a cause about the named object. Causes with equal nouns and keys are folded into the first.
func (d *diagnosis) add(noun, name, key, text string) {
	at := slices.IndexFunc(d.causes, func(c *cause) bool { return c.noun == noun && c.key == key })
	if at < 0 {
		d.causes = append(d.causes, &cause{key: key, noun: noun, text: text, names: []string{name}})
	} else if c := d.causes[at]; !slices.Contains(c.names, name) {
		c.names = append(c.names, name)
	}
}

// ok notes a failed request, and reports whether there was none.
func (d *diagnosis) ok(err error) bool {
	if d.err == nil {
		d.err = err
	}
	return err == nil
}

func (d *diagnosis) lines() []string {
	var lines []string
	for _, c := range d.causes[:min(len(d.causes), mostCauses)] {
		subject := joined(" ", c.noun, c.names[0])
		if len(c.names) > 1 {
			subject += fmt.Sprintf(" and %d more", len(c.names)-1)
		}
		lines = append(lines, oneLine(joined(": ", subject, c.text)))
	}
	if hidden := len(d.causes) - mostCauses; hidden > 0 {
		lines = append(lines, "and "+counted(hidden, "more cause"))
	}
	if d.err != nil {
		lines = append(lines, oneLine("could not look further: "+d.err.Error()))
	}
	return lines
}

// list makes one bounded request with the List method of a typed client.
func list[L any](ctx context.Context, client *kubeclient.Client, method func(context.Context, metav1.ListOptions) (L, error),
	options metav1.ListOptions,
) (L, error) {
	options.Limit = listLimit
	return kubeclient.Call(ctx, client, func(ctx context.Context) (L, error) { return method(ctx, options) })
}

// get is list for one object.
func get[T any](ctx context.Context, client *kubeclient.Client, method func(context.Context, string, metav1.GetOptions) (T, error),
	name string,
) (T, error) {
	return kubeclient.Call(ctx, client, func(ctx context.Context) (T, error) { return method(ctx, name, metav1.GetOptions{}) })
}
