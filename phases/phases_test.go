package phases

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"example.com/installer/manifests"
)

// contract is the phases as users and their scripts know them.
var contract = strings.Fields(`preflight images terraform namespaces crds rbac secrets config webhooks
	statefulsets deployments admission apiservices charts resources prune`)

var errBroken = errors.New("broken")

// diary notes the work that the phases ask for, and fails at one step.
type diary struct {
	phase  manifests.Phase
	steps  []string
	failAt string
}

func (d *diary) note(step string) error {
	if d.steps = append(d.steps, step); step == d.failAt {
		return errBroken
	}
	return nil
}

func (d *diary) Enter(phase manifests.Phase, work func() error) error {
	d.phase = phase
	return work()
}

func (d *diary) Preflight(context.Context) error  { return d.note("preflight") }
func (d *diary) Prune(context.Context) error      { return d.note("prune") }
func (d *diary) Apply(context.Context) error      { return d.note(string(d.phase) + ".apply") }
func (d *diary) Await(context.Context) error      { return d.note(string(d.phase) + ".await") }
func (d *diary) Admit(context.Context) error      { return d.note(string(d.phase) + ".admit") }
func (d *diary) Finish(context.Context) error     { return d.note(string(d.phase) + ".finish") }
func (d *diary) undo(phase manifests.Phase) error { return d.note(string(phase)) }

var wholeRun = strings.Fields(`preflight namespaces.apply namespaces.await crds.apply crds.await rbac.apply rbac.await
	secrets.apply secrets.await config.apply config.await webhooks.apply webhooks.await statefulsets.apply statefulsets.await
	deployments.apply deployments.await admission.admit admission.apply admission.await apiservices.apply apiservices.await
	resources.apply resources.finish prune`)

func TestThePhasesHaveTheirPromisedNamesAndOrder(t *testing.T) {
	require.Equal(t, contract, names())
	require.Equal(t, []manifests.Phase{
		"namespaces", "crds", "rbac", "secrets", "config", "webhooks", "statefulsets", "deployments", "admission", "apiservices", "resources",
	}, WithObjects())
}

func TestASelectionRunsItsPhasesInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		selection Selection
		whole     bool
	}{
		"all":                    {Selection{}, true},
		"no preflight nor prune": {Selection{Skip: []string{"preflight", "prune"}}, true},
		"some skipped":           {Selection{Skip: []string{"admission", "crds"}}, false},
		"no images":              {Selection{Skip: []string{"images"}}, false},
		"one alone":              {Selection{Only: "admission"}, false},
		"preflight alone":        {Selection{Only: "preflight"}, false},
		"prune alone":            {Selection{Only: "prune"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, d, ctx := c.selection, &diary{}, t.Context()
			require.NoError(t, errors.Join(s.Validate(), s.Check(ctx, d), s.Begin(ctx, d), s.Install(ctx, d), s.End(ctx, d)))
			var want []string
			for _, step := range wholeRun {
				phase, _, _ := strings.Cut(step, ".")
				chosen := !slices.Contains(s.Skip, phase) && (s.Only == "" || string(s.Only) == phase)
				require.Equal(t, chosen, s.Includes(manifests.Phase(phase)), phase)
				if chosen {
					want = append(want, step)
				}
			}
			require.Equal(t, want, d.steps)
			require.Equal(t, c.whole, s.Whole())
		})
	}
}

func TestAnUnknownPhaseIsRefusedWithTheKnownOnes(t *testing.T) {
	err := Selection{Skip: []string{"crds", "crd"}}.Validate()
	require.ErrorContains(t, err, `"crd" is no phase`)
	require.ErrorContains(t, err, strings.Join(contract, ", "))
}

func TestAComponentStopsAtItsFirstFailureWhichIsReturnedAsItIs(t *testing.T) {
	steps := wholeRun[1 : len(wholeRun)-1]
	for i, step := range steps {
		d := &diary{failAt: step}
		require.Same(t, errBroken, Selection{}.Install(t.Context(), d))
		require.Equal(t, steps[:i+1], d.steps)
	}
}

func TestRemovalGoesBackwardsWithCRDsAndNamespacesLast(t *testing.T) {
	component, shared, failing := &diary{}, &diary{}, &diary{failAt: "apiservices"}
	require.NoError(t, errors.Join(UndoComponent(component.undo), UndoShared(shared.undo)))
	require.Equal(t, strings.Fields("resources apiservices admission deployments statefulsets config secrets rbac"), component.steps)
	require.Equal(t, []string{"crds", "namespaces"}, shared.steps)

	require.Same(t, errBroken, UndoComponent(failing.undo))
	require.Equal(t, []string{"resources", "apiservices"}, failing.steps)
}

func TestEachPhaseIsASubcommandThatGoesThroughTheCommonEntry(t *testing.T) {
	execute := func(args ...string) (selections []Selection) {
		root, command := &cobra.Command{Use: "installer"}, &cobra.Command{Use: "init"}
		root.AddCommand(command)
		Bind(command, func(_ *cobra.Command, selection Selection) error {
			selections = append(selections, selection)
			return nil
		})
		root.SetOut(io.Discard)
		root.SetArgs(args)
		require.NoError(t, root.Execute())
		return selections
	}
	require.Equal(t, []Selection{{Skip: []string{"crds", "prune"}}}, execute("init", "--skip-phases", "crds,prune"))
	for _, name := range contract {
		require.Equal(t, []Selection{{Only: manifests.Phase(name)}}, execute("init", "phase", name))
	}
}
