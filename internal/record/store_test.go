package record

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/installer/internal/kinds"
	"example.com/installer/kubeclient"
	"example.com/installer/manifests"
	"example.com/installer/test/cluster"
	"example.com/installer/test/faultproxy"
)

// site is a namespace for the record "demo".
type site struct {
	t         *testing.T
	namespace string
	// proxy stands between the server and the proxied client.
	proxy           *faultproxy.Proxy
	direct, proxied *kubeclient.Client
	secrets         typedcorev1.SecretInterface
}

func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	c := cluster.Shared(t)
	s := &site{t: t, namespace: c.Namespace(t), proxy: faultproxy.New(t, c.Kubeconfig)}
	connect := func(kubeconfig string) *kubeclient.Client {
		config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
		require.NoError(t, err)
		client, err := kubeclient.Connect(config, kubeclient.Options{Retry: kubeclient.Retry{Retries: 2}})
		require.NoError(t, err)
		return client
	}
	s.direct, s.proxied = connect(c.Kubeconfig), connect(s.proxy.Kubeconfig)
	s.secrets = s.direct.Typed().CoreV1().Secrets(s.namespace)
	return s
}

// open returns a store that has loaded the record, as a new run's has.
func (s *site) open(client *kubeclient.Client) (*Store, *Record) {
	s.t.Helper()
	store := NewStore(client, s.namespace, "demo")
	record, err := store.Load(s.t.Context())
	require.NoError(s.t, err)
	return store, record
}

func (s *site) save(record *Record) {
	s.t.Helper()
	store, _ := s.open(s.direct)
	require.NoError(s.t, store.Save(s.t.Context(), record))
}

// holds requires a record, or none for nil, and a number of Secrets.
func (s *site) holds(want *Record, secrets int) {
	s.t.Helper()
	_, record := s.open(s.direct)
	require.True(s.t, assert.ObjectsAreEqual(want, record), "another record is stored") // too large to print
	list, err := s.secrets.List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	require.Equal(s.t, secrets, len(list.Items), "Secrets")
}

// fail makes each request with the method fail.
func (s *site) fail(method string) {
	s.proxy.Before(func(request faultproxy.Request) faultproxy.Fault {
		if request.Method == method {
			return faultproxy.ServerError
		}
		return faultproxy.None
	})
}

func TestARecordGrowsShrinksAndGoesWithNoPartLeftOver(t *testing.T) {
	s := newSite(t)
	s.holds(nil, 0)
	store, _ := s.open(s.direct)
	for seed, parts := range []int{1, 3, 2, 1, 2} {
		record := recordIn(parts, byte(seed))
		require.NoError(t, store.Save(t.Context(), record))
		s.holds(record, parts)
	}
	found, err := Find(t.Context(), s.direct, s.namespace)
	require.NoError(t, err)
	require.Equal(t, []Location{{Namespace: s.namespace, Name: "demo"}}, found)

	require.NoError(t, store.Delete(t.Context()))
	s.holds(nil, 0)
}

func TestAStoreLeavesTheRecordsOfOthersAlone(t *testing.T) {
	s := newSite(t)
	other := recordIn(2, 1)
	other.Name = "demo-2"
	store := NewStore(s.direct, s.namespace, other.Name)
	require.NoError(t, store.Save(t.Context(), other))
	s.save(recordIn(2, 2))
	require.NoError(t, store.Delete(t.Context()))
	s.holds(recordIn(2, 2), 2)
}

func TestARecordThatAnotherRunChangedIsNotOverwritten(t *testing.T) {
	s := newSite(t)
	for seed := range byte(2) { // first when there was none
		stale, _ := s.open(s.direct)
		require.NoError(t, stale.Verify(t.Context()))
		s.save(recordIn(1, seed))
		require.ErrorIs(t, stale.Verify(t.Context()), ErrChanged)
		require.ErrorIs(t, stale.Save(t.Context(), recordIn(1, 9)), ErrChanged)
		s.holds(recordIn(1, seed), 1)
	}
}

func TestARecordThatAnotherRunDeletedIsNotBroughtBack(t *testing.T) {
	s := newSite(t)
	s.save(recordIn(1, 0))
	stale, _ := s.open(s.direct)
	other, _ := s.open(s.direct)
	require.NoError(t, other.Delete(t.Context()))
	require.ErrorIs(t, stale.Verify(t.Context()), ErrChanged)
	require.Error(t, stale.Save(t.Context(), recordIn(1, 1)))
	s.holds(nil, 0)
}

func TestALabelOnTheRecordIsNoChangeAndStays(t *testing.T) {
	s := newSite(t)
	s.save(recordIn(1, 0))
	store, _ := s.open(s.direct)
	_, err := s.secrets.Patch(t.Context(), "installer.demo", types.MergePatchType, []byte(`{"metadata": {"labels": {"backup": "daily"}}}`), metav1.PatchOptions{})
	require.NoError(t, err)

	require.NoError(t, store.Save(t.Context(), recordIn(1, 1)))
	s.holds(recordIn(1, 1), 1)
	head, err := s.secrets.Get(t.Context(), "installer.demo", metav1.GetOptions{})
	require.NoError(t, err)
	require.Equal(t, "daily", head.Labels["backup"])
}

func TestASaveThatStopsBeforeTheHeadLeavesTheOldRecordAndTheNextSweeps(t *testing.T) {
	s := newSite(t)
	s.save(recordIn(2, 0))
	store, _ := s.open(s.proxied)
	s.fail(http.MethodPut)
	require.ErrorContains(t, store.Save(t.Context(), recordIn(3, 1)), "injected fault")
	s.holds(recordIn(2, 0), 4)

	s.save(recordIn(1, 2))
	s.holds(recordIn(1, 2), 1)
}

func TestPartsWithoutAHeadAreSpareAndSwept(t *testing.T) {
	s := newSite(t)
	s.save(recordIn(2, 0))
	hasSpare := func() bool {
		store, _ := s.open(s.direct)
		spare, err := store.HasSpareParts(t.Context())
		require.NoError(t, err)
		return spare
	}
	require.False(t, hasSpare())
	require.NoError(t, s.secrets.Delete(t.Context(), "installer.demo", metav1.DeleteOptions{}))
	require.True(t, hasSpare())

	store, _ := s.open(s.direct)
	require.NoError(t, store.Delete(t.Context()))
	s.holds(nil, 0)
}

func TestASaveWhoseAnswersAreLostSucceeds(t *testing.T) {
	s := newSite(t)
	store, _ := s.open(s.proxied)
	s.proxy.After(func(request faultproxy.Request, code int) faultproxy.Fault {
		if request.IsWrite() && code < http.StatusMultipleChoices {
			return faultproxy.DropAfter
		}
		return faultproxy.None
	})
	for seed := range byte(2) {
		require.NoError(t, store.Save(t.Context(), recordIn(2, seed)))
		s.holds(recordIn(2, seed), 2)
	}
	require.Equal(t, 5, s.proxy.Counts().DropAfter, "two heads, two new parts and an old one")
}

func TestASaveThatFailedAndArrivedIsNotTakenForAnotherRuns(t *testing.T) {
	s := newSite(t)
	store, _ := s.open(s.proxied)
	s.proxy.SetRates(faultproxy.Rates{DropAfter: 1})
	require.Error(t, store.Save(t.Context(), recordIn(1, 0)))
	s.holds(recordIn(1, 0), 1)

	s.proxy.SetRates(faultproxy.Rates{})
	require.NoError(t, store.Save(t.Context(), recordIn(1, 1)))
	s.holds(recordIn(1, 1), 1)
}

func TestALoadThatASaveOvertakesReturnsTheNewRecord(t *testing.T) {
	s := newSite(t)
	s.save(recordIn(2, 0))
	writer, _ := s.open(s.direct)
	overtake := sync.OnceFunc(func() { assert.NoError(t, writer.Save(t.Context(), recordIn(1, 1))) })
	s.proxy.Before(func(request faultproxy.Request) faultproxy.Fault {
		if strings.HasSuffix(request.Path, ".1") {
			overtake()
		}
		return faultproxy.None
	})
	_, record := s.open(s.proxied)
	require.True(t, assert.ObjectsAreEqual(recordIn(1, 1), record))
}

func TestARecordThatCannotBeReadIsNotTakenForAbsent(t *testing.T) {
	s := newSite(t)
	s.save(recordIn(2, 0))
	s.fail(http.MethodGet)
	_, err := NewStore(s.proxied, s.namespace, "demo").Load(t.Context())
	require.ErrorContains(t, err, "injected fault")

	require.NoError(t, s.secrets.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{FieldSelector: "type=installer/record-part"}))
	_, err = NewStore(s.direct, s.namespace, "demo").Load(t.Context())
	require.ErrorContains(t, err, "not found")
}

func TestALedgerWritesOnlyWhenSomethingChanged(t *testing.T) {
	s := newSite(t)
	entry := Entry{ID: manifests.NewID(kinds.ConfigMap, "home", "settings"), Version: "v1"}
	store, _ := s.open(s.proxied)
	ledger := NewLedger(store, &Record{Name: "demo"})
	ledger.Edit(func(r *Record) { r.State = Installed })
	ledger.Put(entry)
	require.NoError(t, ledger.Save(t.Context()))
	require.NoError(t, ledger.Save(t.Context()))

	ledger = NewLedger(s.open(s.proxied))
	ledger.Put(entry)
	require.NoError(t, ledger.Save(t.Context()))
	require.Equal(t, 1, s.proxy.Counts().Writes)

	ledger.Amend(entry.ID, func(entry *Entry) { entry.Kept = true })
	require.NoError(t, ledger.Save(t.Context()))
	_, record := s.open(s.direct)
	require.True(t, record.Entries()[entry.ID].Kept)
}
