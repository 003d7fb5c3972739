package cluster

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"

	"example.com/installer/test/cluster/internal/state"
)

// Deletions are logged with their body, since that is where their dryRun is.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Request, userGroups: [` + userGroup + `], verbs: [delete, deletecollection]}
  - {level: Metadata, userGroups: [` + userGroup + `]}
`

// AuditEvent is one request, as the API server logged it.
type AuditEvent struct {
	Verb        string // as in RBAC: get, list, watch, create, patch, ...
	Group       string
	Resource    string // plural; empty for a path such as /version
	Subresource string
	Namespace   string
	Name        string
	URI         string
	Code        int
	DryRun      bool
}

// IsWrite tells whether the request asked to store or delete something, whatever
// the answer. Dry runs, access reviews and connections to pods do not.
func (e AuditEvent) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, e.Verb) &&
		!e.DryRun &&
		!slices.Contains([]string{"authorization.k8s.io", "authentication.k8s.io"}, e.Group) &&
		!slices.Contains([]string{"attach", "exec", "portforward", "proxy"}, e.Subresource)
}

func (e AuditEvent) String() string { return fmt.Sprintf("%s %s: %d", e.Verb, e.URI, e.Code) }

// Writes returns the events for which IsWrite holds.
func Writes(events []AuditEvent) []AuditEvent {
	return slices.DeleteFunc(slices.Clone(events), func(e AuditEvent) bool { return !e.IsWrite() })
}

// Audit returns all requests so far of AdminUser or a user from KubeconfigFor, in
// the order of their answers. The list only grows, so its length marks a moment.
func (c *Cluster) Audit(user string) ([]AuditEvent, error) {
	file, err := os.Open(c.state.Path(state.AuditLog))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	quoted, err := json.Marshal(user)
	if err != nil {
		return nil, err
	}
	mention := append([]byte(`"username":`), quoted...)

	var events []AuditEvent
	seen := map[string]bool{} // a watch is logged when it starts and when it ends
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) { // a last line without its end is still being written
			return events, nil
		} else if err != nil {
			return nil, err
		}
		if !bytes.Contains(line, mention) { // far quicker than decoding
			continue
		}
		var entry auditEntry
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		if entry.User.Username == user && !seen[entry.AuditID] {
			seen[entry.AuditID] = true
			events = append(events, entry.event())
		}
	}
}

// auditEntry is what is used of an audit.k8s.io Event.
type auditEntry struct {
	AuditID, Verb, RequestURI string
	User                      struct{ Username string }
	ObjectRef                 struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus            struct{ Code int }
	RequestObject             struct{ DryRun []string }
}

func (e auditEntry) event() AuditEvent {
	uri, err := url.ParseRequestURI(e.RequestURI)
	ref := e.ObjectRef
	return AuditEvent{
		Verb: e.Verb, Group: ref.APIGroup, Resource: ref.Resource, Subresource: ref.Subresource,
		Namespace: ref.Namespace, Name: ref.Name, URI: e.RequestURI, Code: e.ResponseStatus.Code,
		DryRun: len(e.RequestObject.DryRun) > 0 || err == nil && uri.Query().Has("dryRun"),
	}
}
