package secrets

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/installer/internal/config"
	"example.com/installer/internal/pki"
)

// storedCA keeps the key and subject of a CA whatever happens, since everything that trusts it depends on them.
func (g *generator) storedCA(it *item, issuer *pki.Pair) (*pki.Pair, error) {
	ca, err := it.readCA()
	if err != nil {
		return nil, err
	}
	if conflict := conflict(it.certificate, ca); conflict != "" {
		return nil, it.irreplaceable(conflict)
	}
	spec := specOf(it.certificate)
	reason := pki.Stale(ca.Chain[0], spec, issuer, g.in.Now)
	if reason == "" {
		return under(issuer, ca.Chain[0], ca.Key), nil
	}
	it.Note = "renewed: " + reason
	return pki.Extend(spec, ca, issuer, g.in.Now)
}

// conflict compares only what the definition states, so that a CA made elsewhere can be adopted as it is.
func conflict(want *config.Certificate, ca *pki.Pair) string {
	certificate := ca.Chain[0]
	switch subject := certificate.Subject; {
	case want.Key != "" && want.Key != ca.Key.Algorithm():
		return fmt.Sprintf("has an %s key, not %s", ca.Key.Algorithm(), want.Key)
	case want.CommonName != "" && want.CommonName != subject.CommonName:
		return fmt.Sprintf("has the commonName %q, not %q", subject.CommonName, want.CommonName)
	case len(want.Organizations) > 0 && !sets.New(want.Organizations...).Equal(sets.New(subject.Organization...)):
		return fmt.Sprintf("has the organizations %q, not %q", subject.Organization, want.Organizations)
	case want.Issuer == "" && !bytes.Equal(certificate.RawIssuer, certificate.RawSubject):
		return fmt.Sprintf("was signed by %q, but neither issuer nor certFile is given", certificate.Issuer)
	}
	return ""
}

func (it *item) irreplaceable(conflict string) error {
	return fmt.Errorf("the CA in %s %s; a stored CA is never replaced, so undo the change or give the new CA another name",
		it.where(), conflict)
}

func (it *item) readCA() (*pki.Pair, error) {
	ca, err := parseCA(it.stored.Data[certKey], it.stored.Data[keyKey])
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore it, or delete it to start over with a new CA", it.where(), err)
	}
	roots, _ := pki.ParseChain(it.stored.Data[rootKey]) // an adopted Secret need not have any
	last := ca.Chain[len(ca.Chain)-1]
	signed := func(root *x509.Certificate) bool { return pki.SignedBy(last, root) }
	if i := slices.IndexFunc(roots, signed); i >= 0 && !signed(last) {
		ca.Chain = append(ca.Chain, roots[i])
	}
	return ca, nil
}

func parseCA(chainPEM, keyPEM []byte) (*pki.Pair, error) {
	ca, err := pki.ParsePair(chainPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	if first := ca.Chain[0]; !first.IsCA || (first.KeyUsage != 0 && first.KeyUsage&x509.KeyUsageCertSign == 0) {
		return nil, fmt.Errorf("%q is not a CA that may sign certificates", first.Subject)
	}
	return ca, nil
}

// suppliedCA returns a CA that someone else signed, and that only they can renew.
func (g *generator) suppliedCA(it *item) (*pki.Pair, error) {
	ca, err := loadCA(it.certificate)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && it.hasPair():
		ca, err = it.readCA()
	case absent && g.in.Lenient:
		it.Note = "a placeholder: " + err.Error()
		return g.issue(it, nil, nil)
	case err == nil && it.hasPair():
		err = it.checkSameCA(ca)
	}
	if err != nil {
		return nil, err
	}
	expiry := pki.Expiry(ca.Chain.NotAfter(), g.in.Now)
	if g.in.Now.After(ca.Chain.NotAfter()) {
		return nil, fmt.Errorf("it %s: put a renewed certificate in %s", expiry, it.certificate.CertFile)
	}
	if pki.Due(ca.Chain[0], specOf(it.certificate), g.in.Now) {
		it.Note = expiry + ": put a renewed certificate in " + it.certificate.CertFile
	}
	return ca, nil
}

func loadCA(c *config.Certificate) (*pki.Pair, error) {
	chainPEM, err := readFile(c.CertFile)
	if err != nil {
		return nil, err
	}
	keyPEM, err := readFile(c.KeyFile)
	if err != nil {
		return nil, err
	}
	ca, err := parseCA(chainPEM, keyPEM)
	if err == nil {
		err = ca.Chain.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", c.CertFile, c.KeyFile, err)
	}
	return ca, nil
}

func (it *item) checkSameCA(supplied *pki.Pair) error {
	stored, err := it.readCA()
	switch {
	case err != nil:
		return err
	case !stored.Key.Matches(supplied.Chain[0]):
		return it.irreplaceable("has another key than " + it.certificate.KeyFile)
	case !bytes.Equal(stored.Chain[0].RawSubject, supplied.Chain[0].RawSubject):
		return it.irreplaceable("has another subject than " + it.certificate.CertFile)
	}
	return nil
}
