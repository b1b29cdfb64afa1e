package store

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
)

// DefaultAlias is what a model's bare name means.
const DefaultAlias = "default"

var (
	namePattern    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	aliasPattern   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._-]{0,63}$`)
	versionPattern = regexp.MustCompile(`^[1-9][0-9]*$`)
)

// CheckName reports why name cannot be a model's.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return problem.Invalid.Errorf("bad model name %.80q: use 1 to 64 letters, digits, '.', '_' and '-', starting with a letter or digit", name)
	}
	return nil
}

// CheckAlias reports why alias cannot be one.
func CheckAlias(alias string) error {
	if !aliasPattern.MatchString(alias) {
		return problem.Invalid.Errorf("bad alias %.80q: use 1 to 64 letters, digits, '.', '_' and '-', starting with a letter", alias)
	}
	return nil
}

// Ref names a version, either by Alias or by Version.
type Ref struct {
	Name    string
	Alias   string
	Version int32
}

// ParseRef reads NAME, NAME@3 or NAME@alias.
func ParseRef(text string) (Ref, error) {
	name, which, qualified := strings.Cut(text, "@")
	if err := CheckName(name); err != nil {
		return Ref{}, err
	}
	if !qualified {
		return Ref{Name: name, Alias: DefaultAlias}, nil
	}
	if aliasPattern.MatchString(which) {
		return Ref{Name: name, Alias: which}, nil
	}
	version, err := strconv.ParseInt(which, 10, 32)
	if err != nil || !versionPattern.MatchString(which) {
		return Ref{}, problem.Invalid.Errorf("bad model reference %.160q: after the @ put a version from 1 up or an alias, as in %s@3 or %[2]s@stable", text, name)
	}
	return Ref{Name: name, Version: int32(version)}, nil
}

func (r Ref) String() string {
	if r.Alias != "" {
		return r.Name + "@" + r.Alias
	}
	return r.Name + "@" + strconv.Itoa(int(r.Version))
}
