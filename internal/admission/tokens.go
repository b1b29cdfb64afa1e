package admission

import (
	"crypto/subtle"
	"errors"
	"slices"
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

// Tokens holds each role's bearer tokens. With none at all, every caller is an Admin.
type Tokens struct{ Admin, Classifier []string }

// Authorize returns the role of the caller who sent an authorization header, if it is enough.
func (t *Tokens) Authorize(header string, needed Role) (Role, error) {
	switch scheme, token, _ := strings.Cut(header, " "); {
	case needed == Anyone:
		return Anyone, nil
	case len(t.Admin)+len(t.Classifier) == 0:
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

func matches(given string, tokens []string) bool {
	return slices.ContainsFunc(tokens, func(token string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1 })
}

// TokensIn returns the tokens of a token file, which has one on each line. A
// line that starts with "# " is a note.
func TokensIn(file string) (tokens []string) {
	for line := range strings.Lines(file) {
		if line = strings.TrimSpace(line); line != "" && line != "#" && !strings.HasPrefix(line, "# ") {
			tokens = append(tokens, line)
		}
	}
	return tokens
}
