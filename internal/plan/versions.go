package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/objects"
	"example.com/installer/internal/record"
)

// Lower reports whether both versions are given, and the first is the lower.
func Lower(version, other string) bool {
	a, errA := semver.NewVersion(version)
	b, errB := semver.NewVersion(other)
	return errA == nil && errB == nil && a.LessThan(b)
}

// InRange reports whether a version is in a range. What follows its numbers is disregarded,
// since vendors put their name there, as in v1.33.2-eks-1.
func InRange(version, allowed string) bool {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return false
	}
	constraint, err := semver.NewConstraint(allowed)
	release := semver.New(parsed.Major(), parsed.Minor(), parsed.Patch(), "", "")
	return err == nil && (constraint.Check(parsed) || constraint.Check(release))
}

func (p *planner) checkVersions() {
	name, version := p.input.Name, p.input.Version
	if Lower(version, p.past.Version) && !p.AllowDowngrade {
		p.refuse(fmt.Errorf("%s is at version %s, and this is the lower %s; --allow-downgrade installs it and leaves the CRDs as they are",
			name, p.past.Version, version))
	}
	if allowed := p.input.Requires.UpgradeFrom; allowed != "" && Lower(p.past.Completed, version) && !InRange(p.past.Completed, allowed) {
		p.refuse(p.input.Requires.At.Errorf("%s %s upgrades from %s, and the cluster has %s: install a version in between first",
			name, version, allowed, p.past.Completed))
	}
}

// holds reports whether a CRD is left as it is: during a downgrade, and for as long as it is from a higher version.
// Its fields may be in use, and a lower schema would drop them.
func (p *planner) holds(crd record.Entry) bool {
	return Lower(p.input.Version, p.past.Version) || Lower(p.input.Version, crd.Since) && (!p.Reapply || p.AllowDowngrade)
}

func (p *planner) checkStoredVersions(action *Action) error {
	definition, isCRD := objects.Defines(action.Object.Unstructured)
	if !isCRD || action.Live == nil || !action.Verb.Writes() {
		return nil
	}
	stored, _, _ := unstructured.NestedStringSlice(action.Live.Object, "status", "storedVersions")
	dropped := slices.DeleteFunc(stored, func(version string) bool { return slices.Contains(definition.Versions, version) })
	if len(dropped) == 0 {
		return nil
	}
	return action.Object.Position("spec", "versions").Errorf(`%[1]s drops %[2]s, in which objects may still be stored. To migrate:
1. install a CRD that still lists %[2]s and has %[3]s as its storage version
2. kubectl get %[4]s --all-namespaces -o json | kubectl replace -f -
3. kubectl patch crd %[4]s --subresource status --type merge -p '{"status":{"storedVersions":["%[3]s"]}}'`,
		action.ID, strings.Join(dropped, " and "), definition.Storage, action.Name)
}
