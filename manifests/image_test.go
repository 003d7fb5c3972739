package manifests_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/installer/manifests"
)

func TestAnImageIsMatchedHoweverItIsSpelled(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for _, test := range []struct{ image, name, with, want string }{
		{"nginx:1", "docker.io/library/nginx", "r.test/n:2", "r.test/n:2"},
		{"index.docker.io/library/nginx:1", "nginx", "r.test:5000/n", "r.test:5000/n:1"},
		{"nginx:1" + digest, "nginx", "n", "n:1" + digest},
		{"nginx:1" + digest, "nginx:1", "n:2", "n:2"},
		{"nginx:1" + digest, "nginx" + digest, "n:2", "n:2"},
		{"nginx", "nginx:latest", "n", "n"},
		{"PLACEHOLDER", "PLACEHOLDER", "n:2", "n:2"},
		{"nginx:1", "nginx:2", "n", "nginx:1"},
		{"nginx:1", "nginx" + digest, "n", "nginx:1"},
		{"nginx-extra:1", "nginx", "n", "nginx-extra:1"},
		{"r.test/nginx:1", "nginx", "n", "r.test/nginx:1"},
	} {
		object := one(t, widget+"image: '"+test.image+"'")
		count := manifests.ReplaceImage(object, test.name, test.with)
		assert.Equal(t, test.want, object.Object["image"], test)
		assert.Equal(t, test.want != test.image, count == 1, test)
	}
}

// In each text HIT is a reference to replace, and MISS the same reference where it must stay.
func TestImagesAreReplacedOnlyWhereTheyAreImages(t *testing.T) {
	for _, text := range []string{
		`{apiVersion: batch/v1, kind: CronJob, metadata: {name: a, annotations: {image: MISS}}, spec: {jobTemplate: {spec: {template: {spec: {
		  initContainers: [{image: HIT}], ephemeralContainers: [{image: HIT}],
		  containers: [{image: HIT, command: [run, HIT], args: [--helper=HIT, --cache=redis:1, pull MISS],
		    env: [{value: HIT}, {value: redis:1}]}],
		  volumes: [{image: {reference: HIT}}, {csi: {volumeAttributes: {image: MISS}}}]}}}}}}`,
		widget + "spec: {image: HIT, parts: [{image: HIT, args: [-i=HIT]}], note: MISS, selector: {image: MISS}}",
		configMap("a") + "data: {image: MISS}",
		strings.Replace(widgetCRD, "default: 1", "default: {containers: [{image: MISS}]}", 1),
	} {
		const old = "docker.io/library/redis:1"
		object := one(t, strings.NewReplacer("HIT", old, "MISS", old).Replace(text))
		assert.Equal(t, strings.Count(text, "HIT"), manifests.ReplaceImage(object, "redis", "r.test/redis"))
		assert.Equal(t, fields(t, strings.NewReplacer("HIT", "r.test/redis:1", "MISS", old).Replace(text)), object.Object)
	}
}
