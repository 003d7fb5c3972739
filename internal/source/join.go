package source

import (
	"errors"
	"slices"
)

// maxProblems is how many problems are worth reading at once.
const maxProblems = 20

// problems is the result of Join. It keeps those that it does not show, so that joining again counts right.
type problems []error

// Join is errors.Join for problems in the input: it flattens joined errors, shows only the first ones, and names
// a passed limit once. A single problem is returned as it is.
func Join(errs ...error) error {
	all := flatten(nil, errs)
	if first := slices.IndexFunc(all, isLimit); first >= 0 {
		all = append(all[:first+1], slices.DeleteFunc(all[first+1:], isLimit)...)
	}
	switch len(all) {
	case 0:
		return nil
	case 1:
		return all[0]
	}
	return problems(all)
}

func isLimit(err error) bool { return errors.Is(err, ErrLimit) }

func flatten(flat, errs []error) []error {
	for _, err := range errs {
		if joined, ok := err.(problems); ok { //nolint:errorlint // A wrapped list keeps its wrapper.
			flat = append(flat, joined...)
		} else if err != nil {
			flat = append(flat, err)
		}
	}
	return flat
}

func (p problems) Error() string { return errors.Join(p.Unwrap()...).Error() }

func (p problems) Unwrap() []error {
	if len(p) <= maxProblems+1 {
		return p
	}
	return append(slices.Clone(p[:maxProblems]), Position{}.Errorf("and %d more problems", len(p)-maxProblems))
}
