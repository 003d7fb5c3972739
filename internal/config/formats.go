package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/Masterminds/semver/v3"
	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/installer/internal/pki"
	"example.com/installer/internal/source"
)

const (
	apiVersion = "installer/v1"
	kind       = "Installation"
)

// format is a rule for text, and what a message calls text that follows it.
type format struct {
	valid func(string) bool
	name  string
}

var formats = map[string]format{
	"api-version": {oneOf(apiVersion), apiVersion},
	"kind":        {oneOf(kind), kind},
	"label":       {passes(validation.IsDNS1123Label), "a name of up to 63 lower-case letters, digits and inner hyphens"},
	"subdomain":   {passes(validation.IsDNS1123Subdomain), "a name of lower-case letters, digits and inner hyphens and dots"},
	"label-key":   {passes(validation.IsQualifiedName), "a label key such as app or example.com/tier"},
	"label-value": {passes(validation.IsValidLabelValue), "a label value: up to 63 letters, digits and inner hyphens, dots and underscores"},
	"data-key":    {passes(validation.IsConfigMapKey), "a key of letters, digits, hyphens, dots and underscores"},
	"variable":    {passes(validation.IsEnvVarName), "the name of an environment variable, such as DB_PASSWORD"},
	"version":     {parses(semver.NewVersion), "a semantic version such as 1.4.0"},
	"range":       {parses(semver.NewConstraint), `a version range such as ">=1.30"`},
	"image":       {parses(reference.ParseNormalizedNamed), "an image reference such as registry.example/api:1.4"},
	"selector":    {isSelector, "a label selector such as app=worker"},
	"object":      {matches(`^[A-Za-z][\w.-]*/[^/\s]+$`), "RESOURCE/NAME, such as deployment/api"},
	"secret-key":  {matches(`^[^/]+/[^/]+$`), "SECRET/KEY, such as root-ca/tls.crt"},
	"pointer":     {matches(`^/([^~]|~[01])+$`), "a JSON pointer such as /spec/replicas, with ~1 for a slash in a key"},
	"sha256":      {matches(`^[0-9a-fA-F]{64}$`), "64 hexadecimal digits"},
	"url":         {isURL("http", "https"), "an http or https URL"},
	"https-url":   {isURL("https"), "an https URL"},
	"dns-name":    {isDNSName, "a DNS name such as api.example.com or *.example.com"},
	"ip":          {func(s string) bool { return net.ParseIP(s) != nil }, "an IP address"},
	"common-name": {func(s string) bool { return utf8.RuneCountInString(s) <= 64 }, "at most 64 characters long"},
	"usage":       {func(s string) bool { _, ok := pki.ParseUsage(s); return ok }, "server or client"},
	"algorithm":   {oneOf(pki.Algorithms()...), either(pki.Algorithms())},
}

// formatted checks text and returns it as the rest of the program takes it. An error reads on from the text.
func (d *decoder) formatted(name, text string) (string, error) {
	switch {
	case name == "location" && text == "-":
		return "", errors.New("is standard input, which only -f can name")
	case name == "location" && strings.Contains(text, "://"):
		name = "url"
	case name == "location", name == "path":
		return d.path(text), nil
	case name == "sha256":
		text = strings.TrimPrefix(strings.ToLower(text), "sha256:")
	}
	return text, checkFormat(name, text)
}

func checkFormat(name, text string) error {
	if name != "" && !formats[name].valid(text) {
		return fmt.Errorf("is not %s", formats[name].name)
	}
	return nil
}

// path makes a path of the file one that opens from the working folder.
func (d *decoder) path(text string) string {
	if filepath.IsAbs(text) {
		return text
	}
	if path := filepath.Join(d.dir, text); path != "-" {
		return path
	}
	return "./-"
}

// CheckName returns an error unless name can name an installation or a component.
func CheckName(name string) error {
	if err := checkFormat("label", name); err != nil {
		return fmt.Errorf("%q %w", name, err)
	}
	return nil
}

var credentials = regexp.MustCompile(`://[^/]*@`)

// quote shows text that breaks a format, except what may be a password in the wrong place.
func quote(format, text string) string {
	switch format {
	case "variable":
		return "the text"
	case "data-key":
		return source.QuoteKey(text)
	}
	return strconv.Quote(credentials.ReplaceAllString(text, "://***@"))
}

func oneOf(words ...string) func(string) bool {
	return func(s string) bool { return slices.Contains(words, s) }
}

func passes(validate func(string) []string) func(string) bool {
	return func(s string) bool { return len(validate(s)) == 0 }
}

func parses[T any](parse func(string) (T, error)) func(string) bool {
	return func(s string) bool { _, err := parse(s); return err == nil }
}

func matches(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }

func isURL(schemes ...string) func(string) bool {
	return func(s string) bool {
		u, err := url.Parse(s)
		return err == nil && u.Hostname() != "" && slices.Contains(schemes, u.Scheme)
	}
}

func isSelector(s string) bool {
	selector, err := labels.Parse(s)
	return err == nil && !selector.Empty()
}

func isDNSName(s string) bool {
	return net.ParseIP(s) == nil && len(validation.IsDNS1123Subdomain(strings.TrimPrefix(strings.ToLower(s), "*."))) == 0
}
