package secrets

import (
	"fmt"

	"example.com/installer/internal/marks"
	"example.com/installer/internal/pki"
)

// storedLeaf keeps what it can of a stored certificate: all of it, or else its key.
func (g *generator) storedLeaf(it *item, issuer *pki.Pair) (*pki.Pair, error) {
	key, keyErr := pki.ParseKey(it.stored.Data[keyKey])
	chain, chainErr := pki.ParseChain(it.stored.Data[certKey])
	otherAlgorithm := keyErr == nil && it.certificate.Key != "" && it.certificate.Key != key.Algorithm()
	// OpenSSL marks a self-signed server certificate as a CA, so an adopted one may become a leaf, with its key.
	if chainErr == nil && chain[0].IsCA && (otherAlgorithm || it.stored.Annotations[marks.Revision] != "") {
		return nil, fmt.Errorf("%s holds a CA, which is never replaced: say ca: true, or use another name", it.where())
	}
	var reason string
	switch {
	case keyErr != nil:
		reason = "its key was unreadable"
	case otherAlgorithm:
		reason, key = "its key algorithm changed", nil
	case chainErr != nil:
		reason = "it was unreadable"
	case !key.Matches(chain[0]):
		reason = "it did not match its key"
	default:
		reason = pki.Stale(chain[0], specOf(it.certificate), issuer, g.in.Now)
	}
	if reason == "" {
		return under(issuer, chain[0], key), nil
	}
	it.Note = "renewed: " + reason
	return g.issue(it, key, issuer)
}

func (it *item) where() string { return "Secret " + it.Namespace + "/" + it.Name }
