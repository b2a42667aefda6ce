package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"crs/stager"
)

const (
	maxAnswer   = 64 << 20
	maxTries    = 4           // of a call that the server asks to have repeated
	longestWait = time.Minute // within a call; a longer Retry-After fails calls until it is over
)

// client makes calls to one server.
type client struct {
	http      http.Client
	site      *url.URL
	endpoint  *url.URL // nil until discovered
	tokenFile string
	notBefore time.Time
}

// refusal is an answer with an error status.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// statusOf returns the HTTP status behind an error, or 0.
func statusOf(err error) int {
	r, _ := errors.AsType[refusal](err)
	return r.status
}

func newClient(c stager.Config) (*client, error) {
	site, err := url.Parse(c.URL)
	if err != nil {
		return nil, err
	}
	config, err := tlsConfig(c)
	if err != nil {
		return nil, err
	}
	client := &client{site: site, tokenFile: c.TokenFile, http: http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, IdleConnTimeout: time.Minute},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if first := via[0].URL; len(via) > 5 || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
				return errors.New("not following this redirect: if you trust its address, put that in staging.url")
			}
			return nil
		},
	}}
	if strings.Trim(site.Path, "/") != "" {
		client.endpoint = site
	}
	return client, nil
}

func (c *client) discover(ctx context.Context) error {
	var found struct {
		Endpoints []struct{ URI, Version string }
	}
	if err := c.send(ctx, http.MethodGet, c.site.JoinPath(".well-known/wlcg-tape-rest-api"), "", nil, &found); err != nil {
		// Not wrapped, since a 404 here says nothing of a stage request.
		return errors.New("discover the API (or give its whole address as staging.url): " + err.Error())
	}
	for _, e := range found.Endpoints {
		u, err := c.site.Parse(e.URI)
		if err != nil || e.Version != "v1" {
			continue
		}
		if !strings.EqualFold(u.Hostname(), c.site.Hostname()) || u.Scheme != c.site.Scheme && u.Scheme != "https" {
			return fmt.Errorf("%s says that its API is at %q: if you trust that address, put it in staging.url", c.site, u.Redacted())
		}
		c.endpoint = u
		return nil
	}
	return fmt.Errorf("%s offers no v1 of the Tape REST API", c.site)
}

// call sends in, if not nil, to a resource of the API, and decodes the answer into out, if not nil.
func (c *client) call(ctx context.Context, method, resource string, in, out any) error {
	if c.endpoint == nil {
		if err := c.discover(ctx); err != nil {
			return err
		}
	}
	for try := 1; ; try++ {
		token, err := c.token()
		if err != nil {
			return err
		}
		err = c.send(ctx, method, c.endpoint.JoinPath(resource), token, in, out)
		if statusOf(err) != http.StatusTooManyRequests || try == maxTries {
			return err
		}
	}
}

func (c *client) token() (string, error) {
	if c.tokenFile == "" {
		return "", nil
	}
	text, err := os.ReadFile(c.tokenFile)
	if err != nil {
		return "", fmt.Errorf("staging.token_file: %w", err)
	}
	words := strings.Fields(strings.TrimPrefix(string(text), "\uFEFF"))
	if len(words) != 1 {
		return "", fmt.Errorf("staging.token_file: %s must hold a token and nothing else", c.tokenFile)
	}
	return words[0], nil
}

func (c *client) send(ctx context.Context, method string, u *url.URL, token string, in, out any) (err error) {
	if err := c.wait(ctx); err != nil {
		return err
	}
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer)); err != nil {
		return fmt.Errorf("%s %s: %w", method, u, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		c.http.CloseIdleConnections() // so that the next call logs in afresh
		c.backOff(response)
		return refusal{response.StatusCode, fmt.Sprintf("%s %s: HTTP %d: %.300q", method, u, response.StatusCode, problem(body, token))}
	}
	if out != nil {
		if err := json.Unmarshal(body, out); err != nil {
			return fmt.Errorf("%s %s: the answer is not the Tape REST API's: %w", method, u, err)
		}
	}
	return nil
}

// problem words the body of an error, which should follow RFC 7807 and may quote the token.
func problem(body []byte, token string) string {
	text := string(body)
	if p := (struct{ Title, Detail string }{}); json.Unmarshal(body, &p) == nil {
		text = cmp.Or(strings.Trim(p.Title+": "+p.Detail, ": "), text)
	}
	if token != "" {
		text = strings.ReplaceAll(text, token, "[token]")
	}
	return text
}

func (c *client) backOff(response *http.Response) {
	after := response.Header.Get("Retry-After")
	var pause time.Duration
	if seconds, err := strconv.ParseInt(after, 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		pause = time.Until(at)
	} else if response.StatusCode == http.StatusTooManyRequests {
		pause = 2 * time.Second
	}
	c.notBefore = time.Now().Add(min(pause, time.Hour))
}

func (c *client) wait(ctx context.Context) error {
	pause := time.Until(c.notBefore)
	if pause > longestWait {
		return fmt.Errorf("%s is busy, and asked not to be called before %s", c.site, c.notBefore.Format(time.TimeOnly))
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
