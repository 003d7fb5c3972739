package waiter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/installer/manifests"
)

func TestAnErrorReadsAsHeadlinesCausesAndLog(t *testing.T) {
	err := &Error{After: 5 * time.Minute, Pending: []Pending{
		{
			Object: manifests.ID{Kind: "Deployment", Namespace: "platform", Name: "api"}, Summary: "0 of 2 replicas",
			Causes: []string{"pod api-7c9f-x2k: CrashLoopBackOff, exit 3, 6 restarts"}, Log: []string{"FATAL: no database"},
		},
		{Object: manifests.ID{Kind: "Job", Namespace: "x", Name: "y"}, Summary: "BackoffLimitExceeded", Failed: true},
	}}
	assert.EqualError(t, err, `Deployment platform/api is not ready after 5m (0 of 2 replicas)
  pod api-7c9f-x2k: CrashLoopBackOff, exit 3, 6 restarts
  │ FATAL: no database
Job x/y failed (BackoffLimitExceeded)`)
}

func TestDurationsAreShort(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		10 * time.Second: "10s", 90 * time.Second: "1m30s", 10 * time.Minute: "10m", time.Hour: "1h", 70 * time.Minute: "1h10m",
	} {
		assert.Equal(t, want, shortDuration(duration))
	}
}

func TestALogCannotSteerTheTerminal(t *testing.T) {
	assert.Equal(t, []string{"red alert", "  at main"}, cleanLog("\x1b[31mred\x1b[0m\talert\a\r\n\n\x1b]0;title\a  at \u202emain\n"))
}
