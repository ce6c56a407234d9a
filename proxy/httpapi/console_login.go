package httpapi

import (
	"crypto/rand"
	"crypto/sha256"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/lakesql/lakesql/engine"
)

const (
	cookieLifetime = 12 * time.Hour
	// maxCookiesOfUser bounds the memory of a user who logs in again and again. The oldest session ends first.
	maxCookiesOfUser = 32
)

// cookieSession is a browser's login. It keeps a hash of its token, so that the time of a comparison tells nothing.
type cookieSession struct {
	token [sha256.Size]byte
	// version is that of the credential which the password was checked against.
	user, version string
	expires       time.Time
}

// cookieJar has the sessions, oldest first. They end with the process.
type cookieJar struct {
	mu       sync.Mutex
	sessions []cookieSession
}

func (j *cookieJar) add(user, version string) (token string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	now, token, held := time.Now(), rand.Text(), 0
	j.sessions = slices.DeleteFunc(j.sessions, func(s cookieSession) bool { return now.After(s.expires) })
	for i := len(j.sessions) - 1; i >= 0; i-- {
		if j.sessions[i].version != version {
			continue
		} else if held++; held >= maxCookiesOfUser {
			j.sessions = slices.Delete(j.sessions, i, i+1)
		}
	}
	j.sessions = append(j.sessions, cookieSession{sha256.Sum256([]byte(token)), user, version, now.Add(cookieLifetime)})
	return token
}

func hasToken(token string) func(cookieSession) bool {
	hash := sha256.Sum256([]byte(token))
	return func(s cookieSession) bool { return s.token == hash }
}

func (j *cookieJar) find(token string) (_ cookieSession, live bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if at := slices.IndexFunc(j.sessions, hasToken(token)); at >= 0 && time.Now().Before(j.sessions[at].expires) {
		return j.sessions[at], true
	}
	return cookieSession{}, false
}

func (j *cookieJar) remove(token string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sessions = slices.DeleteFunc(j.sessions, hasToken(token))
}

// cookieName has the port, since a browser shares cookies among all servers of a host.
func (c *call) cookieName() string {
	_, port, _ := net.SplitHostPort(c.request.Host)
	return "lakesql_session" + port
}

func (c *call) setCookie(token string, maxAge int) {
	http.SetCookie(c, &http.Cookie{
		Name: c.cookieName(), Value: token, Path: "/_console/", MaxAge: maxAge,
		HttpOnly: true, Secure: c.request.TLS != nil, SameSite: http.SameSiteStrictMode,
	})
}

func (c *call) cookieToken() string {
	if cookies := c.request.CookiesNamed(c.cookieName()); len(cookies) > 0 {
		return cookies[0].Value
	}
	return ""
}

var errSessionEnded = refuse(http.StatusUnauthorized, "the session has ended; log in again")

func cookieLogin(c *call) (*engine.Credential, error) {
	token := c.cookieToken()
	if token == "" {
		return nil, nil
	}
	session, live := c.server.cookies.find(token)
	if !live {
		return nil, errSessionEnded
	}
	credential, err := c.credential(session.user)
	if err == nil && credential.Version() != session.version {
		return nil, errSessionEnded
	}
	return credential, err
}

func startCookieSession(c *call) error {
	var form struct {
		User     string `json:"user"`
		Password string `json:"password"`
	}
	if err := c.decodeBody(&form); err != nil {
		return err
	}
	credential, err := c.checkPassword(form.User, form.Password)
	if err != nil {
		return err
	}
	c.server.cookies.remove(c.cookieToken())
	c.setCookie(c.server.cookies.add(form.User, credential.Version()), int(cookieLifetime.Seconds()))
	return c.sendJSON(http.StatusOK, struct{}{})
}

func endCookieSession(c *call) error {
	c.server.cookies.remove(c.cookieToken())
	c.setCookie("", -1)
	return c.sendJSON(http.StatusOK, struct{}{})
}
