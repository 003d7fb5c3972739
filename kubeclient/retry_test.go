package kubeclient_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/installer/kubeclient"
)

// failing returns a command that fails with a numbered 503, and counts its runs.
func failing(runs *int) func(context.Context) error {
	return func(context.Context) error {
		*runs++
		return apierrors.NewServiceUnavailable(fmt.Sprint("failure ", *runs))
	}
}

func TestACommandRunsOnceMoreThanItsRetriesAndItsLastErrorIsReturned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, retries := range []int{0, 1, 100} {
			runs := 0
			err := kubeclient.TryRunCommand(t.Context(), kubeclient.Retry{Retries: retries}, failing(&runs))
			require.Equal(t, retries+1, runs)
			require.EqualError(t, err, fmt.Sprint("failure ", runs))
			require.True(t, apierrors.IsServiceUnavailable(err))
		}
	})
}

func TestRetriesEndWithSuccessOrAFinalError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, outcome := range []error{nil, apierrors.NewBadRequest("bad")} {
			runs := 0
			err := kubeclient.TryRunCommand(t.Context(), kubeclient.Retry{Retries: 9}, func(ctx context.Context) error {
				if err := failing(&runs)(ctx); runs < 3 {
					return err
				}
				return outcome
			})
			require.Equal(t, outcome, err)
			require.Equal(t, 3, runs)
		}
	})
}

func TestDelaysDoubleUpToACapWithJitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var delays []time.Duration
		var runs int
		start := time.Now()
		retry := kubeclient.Retry{Retries: 80, Notify: func(_ error, delay time.Duration) { delays = append(delays, delay) }}
		require.Error(t, kubeclient.TryRunCommand(t.Context(), retry, failing(&runs)))

		require.Len(t, delays, 80)
		var total time.Duration
		limit := 50 * time.Millisecond
		for _, delay := range delays {
			require.GreaterOrEqual(t, delay, limit/2)
			require.LessOrEqual(t, delay, limit)
			total, limit = total+delay, min(2*limit, 8*time.Second)
		}
		require.Equal(t, total, time.Since(start), "on the test's own clock")
		require.Greater(t, len(slices.Compact(delays[20:])), 1, "the capped delays are all the same")
	})
}

func TestNestedCommandsDoNotMultiplyTheRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs, retry := 0, kubeclient.Retry{Retries: 4}
		err := kubeclient.TryRunCommand(t.Context(), retry, func(ctx context.Context) error {
			return fmt.Errorf("inner: %w", kubeclient.TryRunCommand(ctx, retry, failing(&runs)))
		})
		require.EqualError(t, err, "inner: failure 5")
		require.Equal(t, 5, runs)
	})
}

func TestACancelledCommandReturnsTheCauseAndItsLastRealError(t *testing.T) {
	interrupted := errors.New("interrupted")
	for _, during := range []string{"a delay", "an attempt"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			runs := 0
			retry := kubeclient.Retry{Retries: 9, Notify: func(error, time.Duration) {
				if runs == 2 && during == "a delay" {
					cancel(interrupted)
				}
			}}
			err := kubeclient.TryRunCommand(ctx, retry, func(ctx context.Context) error {
				if runs < 2 {
					return failing(&runs)(ctx)
				}
				require.Equal(t, "an attempt", during, "it ran again after the end")
				cancel(interrupted)
				return ctx.Err()
			})
			require.ErrorIs(t, err, interrupted, during)
			require.ErrorContains(t, err, "failure 2", during)
		})
	}
}
