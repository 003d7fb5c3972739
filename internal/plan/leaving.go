package plan

import (
	"slices"

	"example.com/installer/internal/record"
	"example.com/installer/manifests"
)

// Leaving returns the record's entries that a plan's input no longer has. A kept claim whose StatefulSet is back
// is in use again, and does not leave.
func Leaving(past *record.Record, apply []*Action) []record.Entry {
	staying := map[manifests.ID]bool{}
	var sets []record.Entry
	for _, action := range apply {
		staying[action.ID] = !action.Unlisted
		if action.Claims != nil {
			sets = append(sets, action.Entry)
		}
	}
	return slices.DeleteFunc(slices.Clone(past.Objects), func(entry record.Entry) bool {
		return staying[entry.ID] || slices.ContainsFunc(sets, func(set record.Entry) bool { return namedBy(set, entry.ID) })
	})
}

// Resumed returns the claims that the record lists only because their StatefulSet had left, and that it has again.
func Resumed(past *record.Record, set *Action) []manifests.ID {
	if set.Claims == nil {
		return nil
	}
	var claims []manifests.ID
	for _, entry := range past.Objects {
		if entry.Kept && entry.Input == "" && !entry.Adopted && !entry.Keep && namedBy(set.Entry, entry.ID) {
			claims = append(claims, entry.ID)
		}
	}
	return claims
}
