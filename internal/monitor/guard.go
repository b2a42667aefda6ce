package monitor

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	cookieName = "crs"
	// maxBody has room for the largest job file, with every byte escaped.
	maxBody = 13 << 20
	policy  = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
)

// guest is who has been let in.
type guest struct {
	Base string // the path that links start from
	User string // the owner whom the commands act as; empty for whoever started the monitor
}

type guestKey struct{}

// guard lets in a program with a token, and a browser that has exchanged the token for a cookie.
//
// A browser sends a host's cookies to all of its ports, where other users may
// listen. So its pages lie below a path that they can't guess, to which the cookie is confined.
func (s *server) guard(pages http.Handler) http.Handler {
	prefix, secret := "/"+s.derive("path")[:16], s.derive("cookie")
	pages = http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(pages), maxBody)
	files := http.FileServerFS(assets)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		admit := func(g guest, h http.Handler) {
			h.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), guestKey{}, g)))
		}
		bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		query, path := r.URL.Query(), r.URL.Path
		switch user, known := cookieUser(r, secret); {
		case !s.answersTo(r.Host):
			http.Error(w, "The monitor does not answer to this name; add it to monitor.names in crs.toml.", http.StatusMisdirectedRequest)
		case strings.HasPrefix(path, "/static/"):
			files.ServeHTTP(w, r)
		case path == "/" && same(query.Get("token"), s.access.Token):
			http.SetCookie(w, &http.Cookie{
				Name: cookieName, Value: secret + ":" + url.QueryEscape(query.Get("user")),
				Path: prefix + "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
			})
			http.Redirect(w, r, prefix+"/", http.StatusSeeOther)
		case same(bearer, s.access.Token), same(bearer, s.access.MetricsToken) && (path == "/metrics" || path == "/healthz"):
			admit(guest{Base: "/"}, pages)
		case known && strings.HasPrefix(path, prefix+"/"):
			admit(guest{prefix + "/", user}, http.StripPrefix(prefix, pages))
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			s.newVisit(w, r).fail(refuse(http.StatusUnauthorized, "Open the address that crsctl monitor start prints. It changes each time the monitor starts."))
		}
	})
}

func (s *server) derive(purpose string) string {
	mac := hmac.New(sha256.New, []byte(s.access.Token))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

func same(given, secret string) bool { return hmac.Equal([]byte(given), []byte(secret)) }

func cookieUser(r *http.Request, secret string) (user string, known bool) {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if given, user, _ := strings.Cut(cookie.Value, ":"); same(given, secret) {
			user, err := url.QueryUnescape(user)
			return user, err == nil
		}
	}
	return "", false
}

// answersTo refuses a name that a stranger's DNS may have pointed here. An address is nobody's to point.
func (s *server) answersTo(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	is := func(known string) bool { return strings.EqualFold(known, name) }
	return net.ParseIP(name) != nil || is("localhost") || slices.ContainsFunc(s.cfg.Monitor.Names, is)
}
