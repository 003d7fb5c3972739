package waiter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestAReplayShowsNothingFromBeforeTheGivenState(t *testing.T) {
	state := func(uid, version string) *unstructured.Unstructured {
		return parse(t, "{metadata: {name: x, uid: "+uid+", resourceVersion: '"+version+"'}}")
	}
	given, m := state("ours", "100"), newMirror(scope{since: "5"})

	m.observe(state("predecessor", "7"), false)
	assert.Equal(t, sighting{object: given}, m.latest(given))
	m.observe(state("predecessor", "8"), true)
	m.observe(state("ours", "99"), false)
	assert.Equal(t, sighting{object: given}, m.latest(given))

	m.observe(state("ours", "101"), false)
	assert.Equal(t, sighting{object: state("ours", "101")}, m.latest(given))
	m.observe(state("ours", "102"), true)
	m.observe(state("successor", "103"), false)
	assert.Equal(t, sighting{object: state("ours", "102"), gone: true}, m.latest(given))
}
