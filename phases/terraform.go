package phases

import "example.com/installer/manifests"

var terraform = phase{
	name:  manifests.PhaseTerraform,
	short: "Apply a Terraform module (this version accepts none)",
	long:  `Has nothing to do, since this version accepts no Terraform module.`,
	scope: each,
}
