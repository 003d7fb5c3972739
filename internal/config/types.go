// Package config reads installer.yaml.
package config

import (
	"time"

	"example.com/installer/internal/source"
)

// Installation is an installer.yaml with its values and namespace filled in.
type Installation struct {
	Name     string   `key:"name,required,literal" format:"label"`
	Version  string   `key:"version" format:"version"` // empty, or a semantic version
	Requires Requires `key:"requires"`
	// Namespace is never empty.
	Namespace string `key:"namespace,early" format:"label"`
	// Values are the file's, with the user's merged over them.
	Values     map[string]any `key:"values,early"`
	Images     Images         `key:"images"`
	Components []Component    `key:"components,required"` // in the order of the file, disabled ones included
}

// Requires holds version ranges; an empty one allows everything.
type Requires struct {
	Kubernetes  string `key:"kubernetes" format:"range"`
	UpgradeFrom string `key:"upgradeFrom" format:"range"`
	At          source.Position
}

// Images changes the images that the sources name.
type Images struct {
	Replace []ImageReplacement `key:"replace"`
}

// ImageReplacement puts With wherever the image Name is used.
type ImageReplacement struct {
	Name string `key:"name,required" format:"image" role:"declares-image"`
	With string `key:"with,required" format:"image"`
	At   source.Position
}

// Component is a part of an installation that passes through the phases by itself.
type Component struct {
	Name    string   `key:"name,required" format:"label" role:"declares-component"`
	Enabled bool     `key:"enabled"`
	Needs   []string `key:"needs" format:"label" role:"component"`
	// Namespace is the installation's unless the component names its own.
	Namespace string `key:"namespace" format:"label"`
	// Timeout bounds each gate; 0 leaves it to --timeout.
	Timeout      time.Duration `key:"timeout"`
	Manifests    []Manifest    `key:"manifests"`
	Certificates []Certificate `key:"certificates"`
	Secrets      []Secret      `key:"secrets"`
	Overrides    []Override    `key:"overrides"`
	Wait         []Wait        `key:"wait"`
	At           source.Position
}

// Manifest is a source of objects.
type Manifest struct {
	// Location is a URL, "-", or a path that can be opened from the working folder.
	Location string `key:"url,required" format:"url" short:"location"`
	// SHA256 is the digest that a URL's content must have, in hex; empty for any.
	SHA256 string `key:"sha256" format:"sha256"`
	At     source.Position
}

// Certificate is a key pair that the installer keeps in a Secret of the same name.
type Certificate struct {
	Name          string        `key:"name,required" format:"subdomain" role:"declares-secret"`
	Namespace     string        `key:"namespace" format:"label"` // never empty
	CA            bool          `key:"ca"`
	Issuer        string        `key:"issuer" role:"issuer"` // the name of a CA in any component; empty for a self-signed one
	CommonName    string        `key:"commonName" format:"common-name"`
	Organizations []string      `key:"organizations"`
	Services      []string      `key:"services" format:"label"`
	DNSNames      []string      `key:"dnsNames" format:"dns-name"`
	IPAddresses   []string      `key:"ipAddresses" format:"ip"`
	Usages        []string      `key:"usages" format:"usage"`
	Key           string        `key:"key" format:"algorithm"` // the algorithm; empty for the default
	Duration      time.Duration `key:"duration"`               // 0 for the default
	RenewBefore   time.Duration `key:"renewBefore"`            // 0 for the default
	// CertFile and KeyFile supply a CA. They can be opened from the working folder.
	CertFile string `key:"certFile" format:"path"`
	KeyFile  string `key:"keyFile" format:"path"`
	At       source.Position
}

// Secret is a Secret whose values the installer gathers or generates.
type Secret struct {
	Name      string                 `key:"name,required" format:"subdomain" role:"declares-secret"`
	Namespace string                 `key:"namespace" format:"label"` // never empty
	Type      string                 `key:"type"`                     // empty for Opaque
	Labels    map[string]string      `key:"labels" keys:"label-key" format:"label-value"`
	Data      map[string]SecretValue `key:"data,required" keys:"data-key"`
	At        source.Position
}

// SecretValue says where one key of a Secret comes from.
type SecretValue struct {
	Env        string      `key:"env" format:"variable"`
	Random     int         `key:"random"`
	Value      Deferred    `key:"value,text"`
	File       string      `key:"file" format:"path"`                   // can be opened from the working folder
	From       string      `key:"from" format:"secret-key" role:"copy"` // "SECRET/KEY"
	PrivateKey string      `key:"privateKey" format:"algorithm"`        // the algorithm
	Kubeconfig *Kubeconfig `key:"kubeconfig"`
	At         source.Position
}

// Kubeconfig describes a kubeconfig that authenticates with one of the certificates.
type Kubeconfig struct {
	Server      string `key:"server,required" format:"https-url"`
	Certificate string `key:"certificate,required" role:"certificate"`
}

// Override changes how the objects that it matches are treated. A nil or zero field changes nothing.
type Override struct {
	Match    Match         `key:"match,required"`
	Phase    string        `key:"phase"`
	Timeout  time.Duration `key:"timeout"`
	Ready    string        `key:"ready"` // CEL
	Keep     *bool         `key:"keep"`
	Shared   *bool         `key:"shared"`
	Replace  *bool         `key:"replace"`
	Skip     *bool         `key:"skip"`
	Ignore   []string      `key:"ignore" format:"pointer"`     // JSON pointers
	Patch    Deferred      `key:"patch"`                       // a mapping
	CABundle string        `key:"caBundle" role:"certificate"` // the name of a certificate
	At       source.Position
}

// Match selects objects. An empty field matches everything.
type Match struct {
	Group     *string           `key:"group" format:"subdomain"` // "" is the core group
	Kind      string            `key:"kind"`
	Namespace string            `key:"namespace" format:"label"`
	Name      string            `key:"name"`
	Labels    map[string]string `key:"labels" keys:"label-key" format:"label-value"`
}

// Wait is a gate on something that the component does not create. It has either Pods or Object.
type Wait struct {
	Pods      string        `key:"pods" format:"selector"`   // a label selector
	Count     int           `key:"count"`                    // of Pods; 0 for all of them, and at least one
	Object    string        `key:"object" format:"object"`   // "RESOURCE/NAME", as kubectl takes it
	Ready     string        `key:"ready"`                    // CEL, for Object
	Namespace string        `key:"namespace" format:"label"` // never empty
	Timeout   time.Duration `key:"timeout"`
	At        source.Position
}
