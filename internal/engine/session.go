package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/internal/linger"
	"example.com/installer/internal/lock"
	"example.com/installer/internal/outcome"
	"example.com/installer/internal/record"
	"example.com/installer/kubeclient"
	"example.com/installer/waiter"
)

// session is one installation in one cluster.
type session struct {
	*Engine
	name   string
	client *kubeclient.Client
	// contextNamespace is the default of the user's kubeconfig.
	contextNamespace string

	store *record.Store
	// past is the record as last loaded. It has no state if there is none.
	past *record.Record
	// denied are the reads that the user may not make. They are kept so that preflight can report them with all else.
	denied []error
}

func (e *Engine) connect(ctx context.Context, name string) (*session, error) {
	config, namespace, err := e.Cluster.Config()
	if err != nil {
		return nil, outcome.Refuse(err)
	}
	client, err := kubeclient.Connect(config, kubeclient.Options{
		Retry: kubeclient.Retry{Retries: e.Cluster.Retries, Notify: func(err error, delay time.Duration) {
			e.Journal.Add(outcome.Retrying{Err: err, Delay: delay})
		}},
		Concurrency: e.Cluster.Concurrency,
		Warn:        func(message string) { e.Journal.Warnf("%s", message) },
	})
	if err != nil {
		return nil, outcome.Refuse(err)
	}
	e.Journal.Describe(func(result *outcome.Result) { result.Name = name })
	s := &session{Engine: e, name: name, client: client, contextNamespace: namespace}
	s.store = record.NewStore(client, e.Cluster.RecordNamespace, name)
	w := waiter.New(client, e.Journal.Progress(outcome.Step{}))
	w.SetTimeout(e.Cluster.Patience)
	return s, w.WaitForAPI(ctx)
}

func (s *session) load(ctx context.Context) error {
	past, err := s.store.Load(ctx)
	if s.past = past; past == nil {
		s.past = &record.Record{Name: s.name}
	}
	if _, newer := errors.AsType[*record.FormatError](err); newer {
		return outcome.Refuse(err)
	}
	if apierrors.IsForbidden(err) {
		err = &outcome.Context{Err: err, Hint: "--record-namespace names another namespace for the record"}
	}
	return s.tolerate(err)
}

// tolerate puts a missing permission aside. A run that has any is refused before its first write.
func (s *session) tolerate(err error) error {
	if apierrors.IsForbidden(err) {
		s.denied = append(s.denied, err)
		return nil
	}
	return err
}

// exclusively calls prepare, which writes nothing and may refuse, and then work, with the lock held.
// If another run got in between, it calls prepare again.
func (s *session) exclusively(ctx context.Context, activity string, prepare, work func(context.Context) error) error {
	hold, err := s.acquire(ctx, activity, prepare)
	if err != nil {
		return err
	}
	guarded, stop := hold.Guard(ctx)
	defer stop()
	if err = s.store.Verify(guarded); errors.Is(err, record.ErrChanged) {
		err = prepare(guarded)
	}
	if err == nil {
		err = work(guarded)
	}
	if cause := context.Cause(guarded); err != nil && errors.Is(cause, lock.ErrLost) {
		err = fmt.Errorf("%w, and stopped writing", cause)
	}
	ctx, cancel := linger.After(ctx)
	defer cancel()
	if err := hold.Release(ctx); err != nil {
		s.Journal.Warnf("%v; the next run will take it over", err)
	}
	return err
}

func (s *session) acquire(ctx context.Context, activity string, prepare func(context.Context) error) (*lock.Hold, error) {
	mutex := s.lock(activity)
	for {
		err := mutex.Await(ctx, func(holder string) {
			s.Journal.Notef(outcome.Step{}, "%s is locked by %s; waiting to see whether that run is alive", s.name, holder)
		})
		if _, held := errors.AsType[*lock.HeldError](err); held {
			return nil, outcome.Refuse(err)
		}
		if err := s.tolerate(err); err != nil {
			return nil, err
		}
		if err := prepare(ctx); err != nil {
			return nil, err
		}
		// An interrupt must not strand a lock that the server has already granted.
		taking, cancel := linger.After(ctx)
		hold, err := mutex.Acquire(taking, s.Cluster.Timeout)
		cancel()
		switch {
		case errors.Is(err, lock.ErrContended):
			continue
		case apierrors.IsNotFound(err):
			return nil, outcome.Refuse(fmt.Errorf("the namespace %s, for the record and the lock, does not exist: create it first",
				s.Cluster.RecordNamespace))
		case apierrors.IsForbidden(err):
			return nil, outcome.Refuse(err)
		case err == nil && mutex.Abandoned() != "":
			s.Journal.Notef(outcome.Step{}, "took over the lock from a run that died")
		}
		return hold, err
	}
}

func (s *session) lock(activity string) *lock.Lock {
	return lock.New(s.client, s.Cluster.RecordNamespace, s.name, activity)
}

// summarize returns an error as the record keeps it: one line, with no secret.
func (s *session) summarize(err error) string {
	problems := outcome.Problems(err)
	if len(problems) == 0 {
		return outcome.ErrInterrupted.Error()
	}
	text := problems[0].Message
	if step := problems[0].String(); step != "" {
		text = step + ": " + text
	}
	return s.Masker.Mask(text)
}
