package plan_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/installer/internal/marks"
	"example.com/installer/internal/plan"
)

func TestInitNeverWritesAForeignObjectWithoutARefusalOrAdopt(t *testing.T) {
	t.Parallel()
	property{init: func(t *rapid.T, s initStep) {
		adoptions := 0
		for _, action := range s.plan.Apply {
			id, object := action.ID, s.objects[action.ID]
			if object == nil || !action.Verb.Writes() {
				continue
			}
			entry, owner := s.entries[id], marks.Owner(object)
			doomed := isTerminating(object) ||
				holds(homeID, id) && isTerminating(s.objects[homeID]) || holds(crdID, id) && isTerminating(s.objects[crdID])
			switch {
			case doomed && action.Live == nil:
				require.Equal(t, plan.Create, action.Verb, "%s", id)
			case s.unreadable[id]:
				require.True(t, action.Unseen, "%s is taken for absent", id)
			case owner == us, owner == "" && entry.UID == object.GetUID() && !entry.Shared:
				require.Contains(t, []plan.Verb{plan.Update, plan.Replace}, action.Verb, "%s", id)
			case action.Shared:
				require.Equal(t, plan.Update, action.Verb, "%s", id)
				require.Empty(t, marks.Owner(action.Object.Unstructured), "the shared %s gets our label", id)
			default:
				adoptions++
				require.NotEqual(t, homeID, id, "an existing namespace is never owned")
				require.Equal(t, plan.Adopt, action.Verb, "%s", id)
				require.True(t, action.Adopted, "%s", id)
				if !s.options.Adopt {
					require.ErrorContains(t, errors.Join(s.plan.Refusals...), id.String()+" exists")
				}
			}
		}
		if s.options.Adopt || adoptions == 0 {
			require.Empty(t, s.plan.Refusals)
		}
	}}.check(t)
}

func TestASecondPlanIsEmpty(t *testing.T) {
	t.Parallel()
	property{installed: func(t *rapid.T, s initStep) {
		past, live := s.record(), s.observe()
		second := plan.Init(s.input, past, live, plan.Options{Selected: everything})
		require.Empty(t, second.Refusals)
		requireNoWrites(t, second.Apply)
		requireNoWrites(t, plan.Removal(past, plan.Leaving(past, second.Apply), live, plan.Sparing))
	}}.check(t)
}

func TestAfterARunEachObjectOfTheInputIsAsItSays(t *testing.T) {
	t.Parallel()
	property{installed: func(t *rapid.T, s initStep) {
		for _, action := range s.plan.Apply {
			if object := s.objects[action.ID]; !action.Unlisted && !action.Finished {
				require.NotNil(t, object, "%s", action.ID)
				require.Equal(t, action.Object.Hash, marks.Annotation(object, "content"), "%s", action.ID)
			}
		}
	}}.check(t)
}

func TestPlanningDoesNotChangeItsArguments(t *testing.T) {
	t.Parallel()
	unchanged := func(t *rapid.T, act func(), live *plan.Live, others ...any) {
		snapshot := func() string {
			all := []any{others, live.Claims, live.Contents[homeID], live.Contents[crdID], len(live.Objects)}
			for _, p := range parts {
				all = append(all, live.Objects[p.id])
			}
			text, err := json.Marshal(all)
			require.NoError(t, err)
			return string(text)
		}
		before := snapshot()
		act()
		require.Equal(t, before, snapshot())
	}
	property{
		init: func(t *rapid.T, s initStep) {
			past, live := s.record(), s.observe()
			// The history has planned with this input already, and must not have changed its labels either.
			for _, object := range s.input.Objects {
				require.Equal(t, object.Shared, marks.Owner(object.Unstructured) == "", "%s", object.ID)
			}
			unchanged(t, func() { plan.Leaving(past, plan.Init(s.input, past, live, s.options).Apply) }, live, past, s.input.Objects)
		},
		removal: func(t *rapid.T, s removalStep) {
			past, live := s.record(), s.observe()
			unchanged(t, func() { plan.Removal(past, past.Objects, live, s.mode) }, live, past)
		},
	}.check(t)
}
