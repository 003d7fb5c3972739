package write

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/internal/kinds"
	"example.com/installer/internal/objects"
	"example.com/installer/kubeclient"
)

// lagRetries gives the server about five seconds to learn of a role or schema that was just written.
const lagRetries = 7

// runPatiently retries the refusals that may come from a server's cache of a role or of a CRD.
func (j *job) runPatiently(ctx context.Context) error {
	isBinding := kinds.IsBinding(j.action.GroupKind())
	// The server blames the binding for a role that it cannot find.
	lacksRole := func(err error) bool {
		return isBinding && apierrors.IsNotFound(err) && !strings.HasPrefix(err.Error(), "namespaces ")
	}
	mayLag := func(err error) bool {
		return lacksRole(err) ||
			isBinding && apierrors.IsForbidden(err) && strings.Contains(err.Error(), "attempting to grant") ||
			j.action.NewSchema && (kubeclient.IsSchemaViolation(err) || len(Invalidities(err)) > 0)
	}
	if !isBinding && !j.action.NewSchema {
		return j.run(ctx)
	}
	err := kubeclient.TryRunCommand(ctx, kubeclient.Retry{Retries: lagRetries, Also: mayLag}, j.run)
	if lacksRole(err) {
		return fmt.Errorf("its %s does not exist", objects.RoleOf(j.object))
	}
	return err
}
