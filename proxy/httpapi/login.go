package httpapi

import (
	"context"
	"net/http"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/proxy/internal/gate"
)

// loginMethod returns the present credential of the user that a request proves to be, or nil if the request does not try this method.
type loginMethod func(*call) (*engine.Credential, error)

var (
	errNoLogin       = refuse(http.StatusUnauthorized, "the request needs a user and a password")
	errWrongPassword = refuse(http.StatusUnauthorized, "the user or the password is wrong")
)

func (c *call) logIn() (*engine.Credential, error) {
	for _, method := range c.server.logins {
		if credential, err := method(c); credential != nil || err != nil {
			return credential, err
		}
	}
	return nil, errNoLogin
}

func basicLogin(c *call) (*engine.Credential, error) {
	user, password, given := c.request.BasicAuth()
	if !given {
		return nil, nil
	}
	return c.checkPassword(user, password)
}

// checkPassword looks the user up each time, so that a changed password or a dropped user counts from the next request on.
func (c *call) checkPassword(user, password string) (*engine.Credential, error) {
	if len(user) > gate.MaxUserName {
		return nil, errWrongPassword
	}
	credential, err := c.credential(user)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(c.ctx, c.server.config.LoginTimeout)
	defer cancel()
	switch verdict, err := c.server.config.Passwords.Begin(c.peer(), user, credential).Password(ctx, []byte(password)); {
	case err != nil:
		return nil, refuse(http.StatusTooManyRequests, "too many logins are waiting; try again later")
	case verdict != gate.Right:
		c.logger().Warn("a login was refused", "user", user)
		return nil, errWrongPassword
	}
	return credential, nil
}

// credential returns a user's present one, and proves nothing.
func (c *call) credential(user string) (*engine.Credential, error) {
	credential, err := c.server.engine.Credential(c.ctx, user)
	if err != nil && c.ctx.Err() == nil {
		c.logger().Error("cannot read the users", "error", err) // it may name the state's location, which is not for strangers
		return nil, refuse(http.StatusServiceUnavailable, "the server cannot read its users; its log says why")
	} else if err != nil {
		return nil, c.ctx.Err()
	}
	return credential, nil
}
