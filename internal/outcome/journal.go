package outcome

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/installer/internal/plan"
	"example.com/installer/waiter"
)

// Event is one of the types below, or a Change, or a Component that has ended.
type Event interface{ event() }

type (
	// Planned says that work begins on these components.
	Planned struct{ Components []string }
	// Entered says that a step begins.
	Entered struct {
		Step
		Objects int
	}
	// Waiting says what a step's gate is still waiting for.
	Waiting struct {
		Step
		Pending []waiter.Pending
	}
	// Left says that a step has ended.
	Left struct {
		Step
		Elapsed time.Duration
		Failed  bool
	}
	// Note is something that the user should know.
	Note struct {
		Step
		Text    string
		Warning bool
	}
	// Retrying says that a request failed and will be sent again.
	Retrying struct {
		Err   error
		Delay time.Duration
	}
)

func (Planned) event()   {}
func (Entered) event()   {}
func (Waiting) event()   {}
func (Left) event()      {}
func (Note) event()      {}
func (Retrying) event()  {}
func (Change) event()    {}
func (Component) event() {}

// Journal passes a run's events on, one at a time, and gathers them into its result. It is safe for concurrent use.
type Journal struct {
	mu     sync.Mutex
	listen func(Event)
	start  time.Time
	result Result
	phases map[string][]Phase
}

// NewJournal starts the journal of a command.
func NewJournal(command string, listen func(Event)) *Journal {
	return &Journal{listen: listen, start: time.Now(), phases: map[string][]Phase{}, result: Result{
		Command: command, Summary: map[plan.Verb]int{}, Components: []Component{}, Objects: []Change{}, Warnings: []string{},
	}}
}

// Describe sets what the result says of the run as a whole.
func (j *Journal) Describe(change func(*Result)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.result)
}

// Add notes an event.
func (j *Journal) Add(event Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch event := event.(type) {
	case Change:
		j.result.Objects = append(j.result.Objects, event)
		j.result.Summary[event.Action]++
	case Left:
		phase := Phase{Name: event.Phase, Status: Succeeded, Seconds: seconds(event.Elapsed)}
		if event.Failed {
			phase.Status = Failed
		}
		j.phases[event.Component] = append(j.phases[event.Component], phase)
	case Component:
		event.Cluster, event.Phases = DefaultCluster, append([]Phase{}, j.phases[event.Name]...)
		j.result.Components = append(j.result.Components, event)
	case Note:
		if event.Warning {
			if slices.Contains(j.result.Warnings, event.Text) {
				return
			}
			j.result.Warnings = append(j.result.Warnings, event.Text)
		}
	}
	j.listen(event)
}

// Notef adds a Note.
func (j *Journal) Notef(step Step, format string, args ...any) {
	j.Add(Note{Step: step, Text: fmt.Sprintf(format, args...)})
}

// Warnf adds a warning, unless it was given before.
func (j *Journal) Warnf(format string, args ...any) {
	j.Add(Note{Text: fmt.Sprintf(format, args...), Warning: true})
}

// Progress returns a function that a Waiter of a step reports to.
func (j *Journal) Progress(step Step) func([]waiter.Pending) {
	return func(pending []waiter.Pending) { j.Add(Waiting{Step: step, Pending: pending}) }
}

// During runs the work of a step between its Entered and Left events, and names the step in its error.
func (j *Journal) During(step Step, objects int, work func() error) error {
	j.Add(Entered{Step: step, Objects: objects})
	start := time.Now()
	err := work()
	j.Add(Left{Step: step, Elapsed: time.Since(start), Failed: err != nil})
	if err != nil {
		return &Context{Err: err, Step: step}
	}
	return nil
}

// Result closes the account of a run that ended with err.
func (j *Journal) Result(err error) *Result {
	j.mu.Lock()
	defer j.mu.Unlock()
	result := j.result
	result.Status, result.Seconds = StatusOf(err), seconds(time.Since(j.start))
	result.Errors = append([]Problem{}, Problems(err)...)
	return &result
}

func seconds(elapsed time.Duration) float64 { return float64(elapsed.Milliseconds()) / 1000 }
