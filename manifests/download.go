package manifests

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"example.com/installer/internal/source"
)

const (
	downloadTimeout = 2 * time.Minute
	maxRedirects    = 10
)

var (
	urlScheme      = regexp.MustCompile(`(?i)^https?://`)
	urlCredentials = regexp.MustCompile(`(://)[^/]*@|\?.*`)
	webPage        = regexp.MustCompile(`(?i)^\s*<(!doctype )?html`)
)

func isURL(location string) bool { return urlScheme.MatchString(location) }

// withoutCredentials drops the user and the query, which is where tokens go.
func withoutCredentials(address string) string { return urlCredentials.ReplaceAllString(address, "$1") }

func download(ctx context.Context, address string) ([]byte, error) {
	at := source.Position{File: withoutCredentials(address)}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, at.Errorf("is not a valid URL")
	}
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The wrapper repeats the URL, query and all.
	}
	if err != nil {
		return nil, at.Errorf("downloading: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, at.Errorf("the server answered %s", response.Status)
	}
	return source.ReadAll(at.File, response.Body, response.ContentLength)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch {
	case len(earlier) >= maxRedirects:
		return errors.New("too many redirects")
	case earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("redirected from https to plain http")
	}
	return nil
}
