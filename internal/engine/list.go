package engine

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/internal/outcome"
	"example.com/installer/internal/record"
)

// List returns the installations whose records are in a namespace, or for "" in any that the user may look in.
func (e *Engine) List(ctx context.Context, namespace string) ([]outcome.Listed, error) {
	s, err := e.connect(ctx, "")
	if err != nil {
		return nil, err
	}
	locations, err := record.Find(ctx, s.client, namespace)
	if apierrors.IsForbidden(err) && namespace == "" {
		if locations, err = record.Find(ctx, s.client, record.DefaultNamespace); apierrors.IsForbidden(err) {
			err = errors.Join(err, errors.New("--record-namespace names the namespace to look in"))
		}
	}
	all := []outcome.Listed{}
	for _, at := range locations {
		switch past, err := record.NewStore(s.client, at.Namespace, at.Name).Load(ctx); {
		case err != nil:
			all = append(all, outcome.Listed{Name: at.Name, RecordNamespace: at.Namespace, State: outcome.Unreadable, Error: err.Error()})
		case past != nil:
			all = append(all, listed(past, at.Namespace))
		}
	}
	return all, err
}

func listed(past *record.Record, recordNamespace string) outcome.Listed {
	row := outcome.Listed{
		Name: past.Name, Version: past.Version, Namespace: past.Namespace, RecordNamespace: recordNamespace,
		State: past.State, Error: past.Error, Updated: past.Updated,
	}
	for _, entry := range past.Objects {
		if entry.Kept {
			row.Kept++
		} else {
			row.Objects++
		}
	}
	return row
}
