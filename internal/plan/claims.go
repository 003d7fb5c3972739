package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/installer/internal/desired"
	"example.com/installer/internal/kinds"
	"example.com/installer/internal/marks"
	"example.com/installer/internal/objects"
	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// claimsOf returns how to recognise the claims that a StatefulSet makes. Those of a template that the record does
// not know yet, and that are there already, were made by someone else, unless an earlier removal labelled them.
func (p *planner) claimsOf(object *desired.Object, past record.Entry) *record.Claims {
	if object.ID.GroupKind() != kinds.StatefulSet || object.Shared {
		return nil
	}
	set, err := objects.As[appsv1.StatefulSet](object.Unstructured)
	if err != nil || len(set.Spec.VolumeClaimTemplates) == 0 {
		return past.Claims
	}
	claims := &record.Claims{}
	if past.Claims != nil {
		claims.Prefixes, claims.Foreign = slices.Clone(past.Claims.Prefixes), slices.Clone(past.Claims.Foreign)
		claims.Labels = maps.Clone(past.Claims.Labels)
		// After a change of selector, claims have the old labels or the new.
		maps.DeleteFunc(claims.Labels, func(key, value string) bool {
			return set.Spec.Selector == nil || set.Spec.Selector.MatchLabels[key] != value
		})
	} else if set.Spec.Selector != nil {
		claims.Labels = set.Spec.Selector.MatchLabels
	}
	existing := p.live.Claims[object.ID.Namespace]
	for _, template := range set.Spec.VolumeClaimTemplates {
		prefix := template.Name + "-" + set.Name + "-"
		if slices.Contains(claims.Prefixes, prefix) || existing.Err != nil {
			continue // claims that could not be listed are never taken for ours
		}
		claims.Prefixes = append(claims.Prefixes, prefix)
		for _, claim := range existing.Objects {
			if hasOrdinal(claim.GetName(), prefix) && marks.Owner(claim) != p.input.Name && !terminating(claim) {
				claims.Foreign = append(claims.Foreign, claim.GetName())
			}
		}
	}
	return claims
}

// TemplateClaims returns the claims, among those of its namespace, that belong to one of a StatefulSet's templates.
func TemplateClaims(claims []*unstructured.Unstructured, statefulSet, template string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(claims), func(claim *unstructured.Unstructured) bool {
		return !hasOrdinal(claim.GetName(), template+"-"+statefulSet+"-")
	})
}

// madeBy reports whether a claim was made by the StatefulSet of an entry.
func madeBy(set record.Entry, installation string, claim *unstructured.Unstructured) bool {
	owner := marks.Owner(claim)
	return namedBy(set, manifests.IDOf(claim)) && !slices.Contains(set.Claims.Foreign, claim.GetName()) &&
		(owner == installation || owner == "" && labels.SelectorFromSet(set.Claims.Labels).Matches(labels.Set(claim.GetLabels())))
}

// namedBy reports whether an object is a claim with a name that the StatefulSet of an entry would use.
func namedBy(set record.Entry, id manifests.ID) bool {
	return set.Claims != nil && id.GroupKind() == kinds.Claim && id.Namespace == set.Namespace &&
		slices.ContainsFunc(set.Claims.Prefixes, func(prefix string) bool { return hasOrdinal(id.Name, prefix) })
}

func hasOrdinal(name, prefix string) bool {
	ordinal, found := strings.CutPrefix(name, prefix)
	_, err := strconv.ParseUint(ordinal, 10, 32)
	return found && err == nil
}
