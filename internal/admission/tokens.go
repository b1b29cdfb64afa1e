package admission

import (
	"crypto/subtle"
	"errors"
	"strings"
)

// Role is what a caller is, or must be to call a method.
type Role int

// The roles. The zero value is the strictest, so a method left out of a table
// of roles is closed rather than open.
const (
	Admin      Role = iota // may do everything
	Classifier             // may classify and read model metadata
	Anyone                 // needs no token and is never shed: health checks
)

func (r Role) String() string { return [...]string{"admin", "classify", "anyone"}[r] }

// The reasons to refuse a caller.
var (
	ErrNoToken    = errors.New(`this server needs a token: give the client --token, or send the header "authorization: Bearer TOKEN"`)
	ErrWrongToken = errors.New("the token is not one that this server accepts")
	ErrNotAdmin   = errors.New("this token may only classify and read model metadata; the call needs the server's --token")
)

// Tokens holds each role's bearer token. With neither set, every caller is an Admin.
type Tokens struct{ Admin, Classifier string }

// Authorize returns the role of the caller who sent an authorization header, if it is enough.
func (t Tokens) Authorize(header string, needed Role) (Role, error) {
	switch scheme, token, _ := strings.Cut(header, " "); {
	case needed == Anyone:
		return Anyone, nil
	case t == Tokens{}:
		return Admin, nil
	case !strings.EqualFold(scheme, "Bearer"):
		return Anyone, ErrNoToken
	case matches(token, t.Admin):
		return Admin, nil
	case !matches(token, t.Classifier):
		return Anyone, ErrWrongToken
	case needed == Admin:
		return Anyone, ErrNotAdmin
	default:
		return Classifier, nil
	}
}

func matches(given, token string) bool {
	return token != "" && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}
