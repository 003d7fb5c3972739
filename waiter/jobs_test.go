package waiter_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

func TestAFailedJobFailsAtOnceWithItsLog(t *testing.T) {
	b := newBench(t)
	err := b.waitFor(b.job("migrate", "", crashes))
	assert.Equal(t, []string{"no database"}, failedAtOnce(t, err).Log)
	assert.ErrorContains(t, err, "Job "+b.namespace+"/migrate failed (BackoffLimitExceeded)")
}

func TestADiagnosisThatIsForbiddenDoesNotHideTheFailure(t *testing.T) {
	b := newBench(t)
	b.connectAs("jobs, deployments")
	err := b.waitFor(b.job("migrate", "", crashes))
	assert.Equal(t, "BackoffLimitExceeded", failedAtOnce(t, err).Summary)
	assert.ErrorContains(t, err, "could not look further: pods is forbidden")
}

func TestTheOutcomeOfAJobThatDeletedItselfIsReplayed(t *testing.T) {
	b := newBench(t)
	good, bad := b.job("good", "ttlSecondsAfterFinished: 0,", succeeds), b.job("bad", "ttlSecondsAfterFinished: 0,", crashes)
	for _, job := range []*unstructured.Unstructured{good, bad} {
		for deadline := time.Now().Add(patience); b.live(job) != nil; time.Sleep(200 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "the Job deletes itself")
		}
	}
	require.NoError(t, b.waitFor(good))
	assert.Equal(t, "BackoffLimitExceeded", failedAtOnce(t, b.waitFor(bad)).Summary)

	b.connect(func(config *rest.Config) {
		intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.URL.Query().Get("resourceVersion") == good.GetResourceVersion() {
				return answer(request, http.StatusOK, expiredEvent), nil
			}
			return next.RoundTrip(request)
		})
	})
	assert.Equal(t, "outcome unknown", failedAtOnce(t, b.waitFor(good)).Summary)
}
