package fields_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/installer/internal/fields"
)

func TestAnAnchoredPointerNamesElementsWhereThatLeadsToTheSameValue(t *testing.T) {
	object := parse(t, `{list: [{name: a, env: [{name: x/y~z, value: 1}]}, {name: a, value: 2}, {name: "0", value: 3}, {value: 4}],
  args: [one, two], map: {"0": {name: b}}}`).Object
	for pointer, want := range map[string]string{
		"/list/0/env/0/value": "/list/a/env/x~1y~0z/value",
		"/list/a/env/0":       "/list/a/env/x~1y~0z",
		"/list/0/absent/0":    "/list/a/absent/0",
		"/list/1/value":       "/list/1/value", // its name is taken
		"/list/2/value":       "/list/2/value", // its name reads as another index
		"/list/3/value":       "/list/3/value",
		"/list/9/value":       "/list/9/value",
		"/args/1":             "/args/1",
		"/map/0":              "/map/0",
	} {
		anchored := fields.Anchor(object, pointer)
		assert.Equal(t, want, anchored)
		before, _ := fields.Get(object, pointer)
		after, _ := fields.Get(object, anchored)
		assert.Equal(t, before, after, pointer)
	}
}
