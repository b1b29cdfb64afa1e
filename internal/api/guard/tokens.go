package guard

import (
	"crypto/subtle"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// Role is what a caller must be to call a method.
type Role int

// The roles. The zero value is the strictest, so a method left out of a table
// of roles is closed rather than open.
const (
	Admin      Role = iota // may do everything
	Classifier             // may classify and read model metadata
	Anyone                 // needs no token and is never shed: health checks
)

// Tokens holds each role's bearer token. With neither set, every caller is an Admin.
type Tokens struct{ Admin, Classifier string }

var (
	errNoToken = status.Error(codes.Unauthenticated,
		`this server needs a token: give the client --token, or send the metadata "authorization: Bearer TOKEN"`)
	errWrongToken = status.Error(codes.Unauthenticated, "the token is not one that this server accepts")
	errNotAdmin   = status.Error(codes.PermissionDenied,
		"this token may only classify and read model metadata; the call needs the server's --token")
)

func (t Tokens) check(header metadata.MD, needed Role) error {
	if needed == Anyone || t == (Tokens{}) {
		return nil
	}
	values := header["authorization"]
	if len(values) == 0 {
		return errNoToken
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return errNoToken
	}
	admin, classifier := matches(token, t.Admin), matches(token, t.Classifier)
	switch {
	case admin, classifier && needed == Classifier:
		return nil
	case classifier:
		return errNotAdmin
	default:
		return errWrongToken
	}
}

func matches(given, token string) bool {
	return token != "" && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}
