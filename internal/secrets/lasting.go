package secrets

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	corev1 "k8s.io/api/core/v1"

	"example.com/installer/internal/config"
	"example.com/installer/internal/pki"
)

// Placeholder stands for a variable or file that is missing, if Inputs.Lenient is set.
const Placeholder = "(supplied at install time)"

// lasting returns a value that outlives the run: what the site supplies, else what is stored, else a new one.
// Empty counts as missing, because CI systems and shells hand over unset secrets that way.
func (g *generator) lasting(from config.SecretValue, stored []byte) ([]byte, error) {
	supplied, err := g.supplied(from)
	switch {
	case err != nil || len(supplied) > 0:
		return supplied, err
	case len(stored) > 0:
		return bytes.Clone(stored), nil
	case from.Random > 0:
		return randomText(from.Random), nil
	case from.PrivateKey != "":
		return newKey(from.PrivateKey)
	case g.in.Lenient:
		return []byte(Placeholder), nil
	case from.Env != "":
		return nil, fmt.Errorf("the environment variable %s is unset or empty, and nothing is stored yet", from.Env)
	default:
		return nil, fmt.Errorf("the file %s is missing or empty, and nothing is stored yet", from.File)
	}
}

func (g *generator) supplied(from config.SecretValue) ([]byte, error) {
	if from.Env != "" && g.in.LookupEnv != nil {
		value, _ := g.in.LookupEnv(from.Env)
		return []byte(value), nil
	}
	if from.File == "" {
		return nil, nil
	}
	data, err := readFile(from.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// readFile returns the bytes as they are, if they fit a Secret.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, corev1.MaxSecretSize+1))
	if len(data) > corev1.MaxSecretSize {
		return nil, fmt.Errorf("%s is larger than the 1 MiB that a Secret holds", path)
	}
	return data, err
}

func newKey(algorithm string) ([]byte, error) {
	key, err := pki.NewKey(algorithm)
	if err != nil {
		return nil, err
	}
	return key.PEM, nil
}

// randomText discards the bytes that would make some characters likelier than others.
func randomText(length int) []byte {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	text := make([]byte, 0, length)
	for len(text) < length {
		var random [1]byte
		_, _ = rand.Read(random[:]) // it never fails
		if i := int(random[0] % 64); i < len(alphabet) {
			text = append(text, alphabet[i])
		}
	}
	return text
}
