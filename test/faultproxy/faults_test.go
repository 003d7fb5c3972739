package faultproxy_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/net"

	"example.com/installer/test/faultproxy"
)

func TestEachFaultLooksRealAndEndsWithItsRate(t *testing.T) {
	t.Parallel()
	throttled := func(err error) bool {
		seconds, _ := apierrors.SuggestsClientDelay(err)
		return apierrors.IsTooManyRequests(err) && seconds == 1
	}
	for name, test := range map[string]struct {
		rates   faultproxy.Rates
		is      func(error) bool
		created bool
		counts  faultproxy.Counts
	}{
		"429":         {faultproxy.Rates{TooManyRequests: 1}, throttled, false, faultproxy.Counts{TooManyRequests: 1}},
		"500":         {faultproxy.Rates{ServerError: 1}, apierrors.IsInternalError, false, faultproxy.Counts{ServerError: 1}},
		"drop before": {faultproxy.Rates{DropBefore: 1}, net.IsProbableEOF, false, faultproxy.Counts{DropBefore: 1}},
		"drop after":  {faultproxy.Rates{DropAfter: 1}, net.IsProbableEOF, true, faultproxy.Counts{DropAfter: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.proxy.SetRates(test.rates)
			err := f.create(t, "first")
			require.True(t, test.is(err), "%v", err)
			require.Equal(t, test.created, f.exists(t, "first"))

			f.proxy.SetRates(faultproxy.Rates{})
			require.NoError(t, f.create(t, "second"))
			test.counts.Requests, test.counts.Writes = 2, 2
			require.Equal(t, test.counts, f.proxy.Counts())
		})
	}
}

func TestASeedRepeatsItsFaults(t *testing.T) {
	f := setUp(t)
	f.proxy.SetRates(faultproxy.Rates{TooManyRequests: 0.25, ServerError: 0.25})
	codes := func(seed uint64) []int {
		f.proxy.Seed(seed)
		codes := make([]int, 40)
		for i := range codes {
			f.proxied.RESTClient().Get().AbsPath("/version").MaxRetries(0).Do(t.Context()).StatusCode(&codes[i])
		}
		return codes
	}
	first := codes(1)
	require.Subset(t, first, []int{200, 429, 500})
	require.Equal(t, first, codes(1))
	require.NotEqual(t, first, codes(2))
}

func TestHooksRunOnEitherSideOfTheWriteAndChooseFaults(t *testing.T) {
	f := setUp(t)
	f.proxy.Before(func(r faultproxy.Request) faultproxy.Fault {
		assert.True(t, r.IsWrite() && strings.HasSuffix(r.Path, "/configmaps"), "%v", r)
		assert.False(t, f.exists(t, "made"))
		if r.N == 1 {
			return faultproxy.DropBefore
		}
		return faultproxy.None
	})
	f.proxy.After(func(_ faultproxy.Request, code int) faultproxy.Fault {
		assert.Equal(t, http.StatusCreated, code)
		assert.True(t, f.exists(t, "made"))
		return faultproxy.ServerError
	})
	require.True(t, net.IsProbableEOF(f.create(t, "made")))
	require.True(t, apierrors.IsInternalError(f.create(t, "made")))
	require.Equal(t, 2, f.proxy.Counts().Faults())
}
