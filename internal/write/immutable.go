package write

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/plan"
)

// The API server has no reason code for this, only these wordings.
var immutable = regexp.MustCompile(`(?i)immutable|(may not|cannot|can not) (be )?(change|modif|update)|updates to .* (are )?forbidden`)

func causesOf(err error) []metav1.StatusCause {
	var status apierrors.APIStatus
	if !apierrors.IsInvalid(err) || !errors.As(err, &status) || status.Status().Details == nil {
		return nil
	}
	return status.Status().Details.Causes
}

// allocated is in the server's refusal of a port or address that another Service has.
const allocated = "already allocated"

// Invalidities returns what the server found wrong with an object itself. That leaves out a webhook's or policy's
// verdict and a taken port, which may change, and any change to an immutable field, which has rules of its own.
func Invalidities(err error) []metav1.StatusCause {
	if len(immutableFields(err)) > 0 || err != nil && strings.Contains(err.Error(), "denied") {
		return nil
	}
	return slices.DeleteFunc(causesOf(err), func(cause metav1.StatusCause) bool {
		return cause.Field == "" || strings.Contains(cause.Message, allocated)
	})
}

// immutableFields returns the fields that an update was refused for changing.
func immutableFields(err error) []string {
	var changed []string
	for _, cause := range causesOf(err) {
		if immutable.MatchString(cause.Message) && !slices.Contains(changed, cause.Field) {
			changed = append(changed, cause.Field)
		}
	}
	return changed
}

// overcome deals with a change to immutable fields.
func (j *job) overcome(ctx context.Context, changed []string) error {
	if err := j.allowReplacement(ctx, changed); err != nil {
		return err
	}
	return j.replace(ctx)
}

// allowReplacement turns the change into a replacement, or says why it cannot be one.
func (j *job) allowReplacement(ctx context.Context, changed []string) error {
	kind := j.action.GroupKind()
	if kind == kinds.StatefulSet && !j.action.Shared {
		if j.onlyClaimsGrow(ctx) {
			j.change.Action, j.change.Reason = plan.Replace, "its claims grow; the pods keep running"
			return nil
		}
		if err := j.shrinkage(); err != nil && !j.action.Object.Replace {
			return err
		}
		changed = j.changedInStatefulSet(changed)
	}
	if kind == kinds.Claim && slices.Contains(changed, "spec") {
		changed = j.changedInClaim()
	}
	names := strings.Join(changed, " and ")
	switch {
	case j.action.HoldsData():
		return fmt.Errorf("%s cannot be changed, and the object is never replaced, since that would lose data", names)
	case j.action.Shared:
		return fmt.Errorf("%s cannot be changed, and a shared object is never replaced", names)
	case !j.action.Object.Replace:
		return fmt.Errorf("%s cannot be changed\nto delete the object and make it anew, add the override {match: {kind: %s, name: %s}, replace: true}"+
			` or the annotation installer/replace: "true"`, names, j.action.Kind, j.action.Name)
	}
	j.change.Action, j.change.Reason = plan.Replace, names+" changed"
	return nil
}

// changedInClaim names the fields where the server has only said "spec".
func (j *job) changedInClaim() []string {
	live, _ := j.live.Object["spec"].(map[string]any)
	wanted, _ := j.object.Object["spec"].(map[string]any)
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if name != "resources" && !reflect.DeepEqual(live[name], wanted[name]) {
			changed = append(changed, "spec."+name)
		}
	}
	if len(changed) == 0 {
		return []string{"spec"}
	}
	return changed
}
