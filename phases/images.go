package phases

import "example.com/installer/manifests"

var images = phase{
	name:  manifests.PhaseImages,
	short: "Push a bundle's images (this version reads no bundles)",
	long:  `Has nothing to do, since this version reads no bundles.`,
	scope: before,
}
