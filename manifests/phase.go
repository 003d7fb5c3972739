package manifests

// Phase names a step of an installation.
type Phase string

// The phases. Their order is declared in package phases.
const (
	PhasePreflight    Phase = "preflight"
	PhaseImages       Phase = "images"
	PhaseTerraform    Phase = "terraform"
	PhaseNamespaces   Phase = "namespaces"
	PhaseCRDs         Phase = "crds"
	PhaseRBAC         Phase = "rbac"
	PhaseSecrets      Phase = "secrets"
	PhaseConfig       Phase = "config"
	PhaseWebhooks     Phase = "webhooks"
	PhaseStatefulSets Phase = "statefulsets"
	PhaseDeployments  Phase = "deployments"
	PhaseAdmission    Phase = "admission"
	PhaseAPIServices  Phase = "apiservices"
	PhaseCharts       Phase = "charts"
	PhaseResources    Phase = "resources"
	PhasePrune        Phase = "prune"
)
