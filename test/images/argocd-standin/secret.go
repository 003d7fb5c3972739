package main

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount/"

// createRedisPassword makes the Secret that Argo CD's other pods cannot start
// without. It uses the pod's own rights, and keeps a Secret that exists.
func createRedisPassword() error {
	token, tokenErr := os.ReadFile(serviceAccount + "token")
	ca, caErr := os.ReadFile(serviceAccount + "ca.crt")
	namespace, namespaceErr := os.ReadFile(serviceAccount + "namespace")
	if err := errors.Join(tokenErr, caErr, namespaceErr); err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	client := http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}

	host := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	url := fmt.Sprintf("https://%s/api/v1/namespaces/%s/secrets", host, namespace)
	secret := fmt.Sprintf(`{"metadata":{"name":"argocd-redis"},"stringData":{"auth":%q}}`, rand.Text())
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url, strings.NewReader(secret))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+string(token))
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusCreated && response.StatusCode != http.StatusConflict {
		body, _ := io.ReadAll(response.Body)
		return fmt.Errorf("creating Secret argocd-redis: %s: %s", response.Status, body)
	}
	return nil
}
