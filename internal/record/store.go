package record

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"example.com/installer/internal/marks"
	"example.com/installer/kubeclient"
)

// DefaultNamespace holds records and locks unless the user names another.
const DefaultNamespace = metav1.NamespaceSystem

// ErrChanged says that someone else wrote the record after it was loaded.
var ErrChanged = errors.New("another run has changed the record")

// Store holds the record of one installation. It is not safe for concurrent use.
type Store struct {
	client    *kubeclient.Client
	secrets   typedcorev1.SecretInterface
	namespace string
	name      string

	head *corev1.Secret // as last read or written; nil if there is none
	// unsure are the digests of failed saves, which may have arrived all the same.
	unsure []string
}

// NewStore returns the store of the named installation.
func NewStore(client *kubeclient.Client, namespace, name string) *Store {
	return &Store{client: client, secrets: client.Typed().CoreV1().Secrets(namespace), namespace: namespace, name: name}
}

// Load returns the record, or nil if there is none.
func (s *Store) Load(ctx context.Context) (*Record, error) {
	for {
		head, err := s.readHead(ctx)
		if s.head = head; head == nil {
			return nil, s.wrap("reading", err)
		}
		record, err := decode(head, func(name string) (*corev1.Secret, error) { return s.get(ctx, name) })
		// A part vanishes when another run saves a newer record; then the head has moved too.
		if !apierrors.IsNotFound(err) || !errors.Is(s.Verify(ctx), ErrChanged) {
			return record, s.wrap("reading", err)
		}
	}
}

// Verify returns ErrChanged unless the record is still as it was loaded.
func (s *Store) Verify(ctx context.Context) error {
	head, err := s.readHead(ctx)
	if err == nil && digestIn(head) != digestIn(s.head) {
		return ErrChanged
	}
	return s.wrap("reading", err)
}

// Save replaces the record that was loaded. The head is written last and in one request, so a kill at any moment
// leaves the old record or the new one, and at worst spare parts, which the next Save or Delete removes.
func (s *Store) Save(ctx context.Context, record *Record) error {
	secrets, err := encode(record)
	if err != nil {
		return s.wrap("saving", err)
	}
	for _, part := range secrets[1:] {
		_, err := kubeclient.Call(ctx, s.client, func(ctx context.Context) (*corev1.Secret, error) {
			return s.secrets.Create(ctx, part, metav1.CreateOptions{FieldManager: marks.Manager})
		})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return s.wrap("saving", err)
		}
	}
	s.unsure = append(s.unsure, digestIn(secrets[0]))
	head, err := kubeclient.Call(ctx, s.client, func(ctx context.Context) (*corev1.Secret, error) {
		return s.swapHead(ctx, secrets[0])
	})
	if err != nil {
		return s.wrap("saving", err)
	}
	s.head, s.unsure = head, nil
	return s.tidy(ctx)
}

func (s *Store) swapHead(ctx context.Context, head *corev1.Secret) (saved *corev1.Secret, err error) {
	if s.head == nil {
		saved, err = s.secrets.Create(ctx, head, metav1.CreateOptions{FieldManager: marks.Manager})
	} else {
		next := s.head.DeepCopy()
		next.Data = head.Data
		saved, err = s.secrets.Update(ctx, next, metav1.UpdateOptions{FieldManager: marks.Manager})
	}
	if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		return saved, err
	}
	// The head moved. That is harmless if it was our own write whose answer got lost, or if only metadata changed.
	current, readErr := s.readHead(ctx)
	switch digest := digestIn(current); {
	case readErr != nil:
		return nil, readErr
	case digest == digestIn(head) && bytes.Equal(current.Data["data"], head.Data["data"]):
		return current, nil
	case current == nil || digest != digestIn(s.head) && !slices.Contains(s.unsure, digest):
		return nil, ErrChanged
	}
	s.head = current
	return nil, apierrors.NewConflict(corev1.Resource("secrets"), head.Name, err)
}

// Delete removes the record. The head goes first: parts without it are spare, while it without them is torn.
func (s *Store) Delete(ctx context.Context) error {
	if s.head != nil {
		if err := s.delete(ctx, s.head.Name); err != nil {
			return s.wrap("deleting", err)
		}
		s.head = nil
	}
	return s.tidy(ctx)
}

// HasSpareParts reports whether a killed run left parts that no head points to.
func (s *Store) HasSpareParts(ctx context.Context) (bool, error) {
	parts, err := s.parts(ctx)
	return s.head == nil && len(parts) > 0, s.wrap("reading", err)
}

// tidy deletes the parts that the head does not point to.
func (s *Store) tidy(ctx context.Context) error {
	parts, err := s.parts(ctx)
	for _, part := range parts {
		if s.head == nil || !strings.HasPrefix(part.Name, partPrefix(s.name, digestIn(s.head))) {
			err = errors.Join(err, s.delete(ctx, part.Name))
		}
	}
	return s.wrap("tidying", err)
}

func (s *Store) parts(ctx context.Context) ([]corev1.Secret, error) {
	return list(ctx, s.client, s.namespace, Label+"="+s.name, partType)
}

func (s *Store) readHead(ctx context.Context) (*corev1.Secret, error) {
	head, err := s.get(ctx, headName(s.name))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return head, err
}

func (s *Store) get(ctx context.Context, name string) (*corev1.Secret, error) {
	secret, err := kubeclient.Call(ctx, s.client, func(ctx context.Context) (*corev1.Secret, error) {
		return s.secrets.Get(ctx, name, metav1.GetOptions{})
	})
	if err != nil {
		return nil, err
	}
	return secret, nil
}

func (s *Store) delete(ctx context.Context, name string) error {
	err := s.client.Try(ctx, func(ctx context.Context) error { return s.secrets.Delete(ctx, name, metav1.DeleteOptions{}) })
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (s *Store) wrap(activity string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the record of %s in the namespace %s: %w", activity, s.name, s.namespace, err)
}

func digestIn(head *corev1.Secret) string {
	if head == nil {
		return ""
	}
	return string(head.Data["sha256"])
}
