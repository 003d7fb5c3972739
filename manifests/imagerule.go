package manifests

import (
	"strings"

	"github.com/distribution/reference"
)

// image is a parsed reference. Text that is no reference, such as a placeholder, is all repository.
type image struct {
	repository, tag, digest string
}

func parseImage(text string) image {
	named, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		return image{repository: text}
	}
	parsed := image{repository: named.Name()}
	if tagged, ok := named.(reference.Tagged); ok {
		parsed.tag = ":" + tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		parsed.digest = "@" + digested.Digest().String()
	}
	return parsed
}

// version is what follows the repository, such as ":1.4".
func (i image) version() string { return i.tag + i.digest }

func (i image) matches(other image) bool {
	switch {
	case i.repository != other.repository:
		return false
	case i.digest != "":
		return i.digest == other.digest
	case i.tag == ":latest" && other.version() == "":
		return true
	}
	return i.tag == "" || i.tag == other.tag
}

type imageRule struct {
	name        image
	with        string
	keepVersion bool
}

func newImageRule(name, with string) imageRule {
	return imageRule{name: parseImage(name), with: with, keepVersion: parseImage(with).version() == ""}
}

func (r imageRule) apply(text string) (replaced string, ok bool) {
	if text == "" {
		return "", false
	}
	found := parseImage(text)
	if r.keepVersion {
		return r.with + found.version(), r.name.matches(found)
	}
	return r.with, r.name.matches(found)
}

// applyIfQualified is for free text, where "redis" or "redis:6379" is more likely a host than an image.
func (r imageRule) applyIfQualified(text string) (replaced string, ok bool) {
	host, _, hasPath := strings.Cut(text, "/")
	if !hasPath || !strings.ContainsAny(host, ".:") && host != "localhost" {
		return "", false
	}
	return r.apply(text)
}
