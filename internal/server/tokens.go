package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/admission"
)

// tokenPoll is how often token files are read. Reading catches every way of
// replacing them, such as the swapped link of a Kubernetes secret.
const tokenPoll = time.Second

// Secret is one token given directly, or a file that has one on each line.
type Secret struct{ Value, File string }

// followTokens keeps current up to date with the token files until ctx ends.
// While they are unusable, as in a rewrite that is half done, it keeps the last good ones.
func (c Config) followTokens(ctx context.Context, current *atomic.Pointer[admission.Tokens], log *zap.Logger) {
	if c.Token.File == "" && c.ClassifyToken.File == "" {
		return
	}
	poll := time.NewTicker(tokenPoll)
	defer poll.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		case <-c.Reload:
		}
		tokens, err := c.tokens()
		if err != nil && !failing {
			log.Warn("keeping the previous tokens", zap.Error(err))
		}
		if failing = err != nil; !failing && !reflect.DeepEqual(current.Swap(&tokens), &tokens) {
			log.Info("reloaded tokens", zap.Int("admin", len(tokens.Admin)), zap.Int("classify", len(tokens.Classifier)))
		}
	}
}

func (c Config) tokens() (tokens admission.Tokens, err error) {
	if tokens.Admin, err = c.Token.read("--token"); err != nil {
		return tokens, err
	}
	if tokens.Classifier, err = c.ClassifyToken.read("--classify-token"); err != nil {
		return tokens, err
	}
	if slices.ContainsFunc(tokens.Classifier, func(token string) bool { return slices.Contains(tokens.Admin, token) }) {
		return tokens, errors.New("--token and --classify-token have the same token, so either could do everything; make them differ")
	}
	return tokens, nil
}

// read returns no tokens only if none is set. Its errors never quote one.
func (s Secret) read(flag string) (tokens []string, err error) {
	switch {
	case s == Secret{}:
		return nil, nil
	case s.Value != "" && s.File != "":
		return nil, fmt.Errorf("%s and %[1]s-file are both set, as flags or in the environment; set one", flag)
	case s.File != "":
		flag += "-file"
		text, err := os.ReadFile(s.File)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		tokens = admission.TokensIn(string(text))
	case strings.TrimSpace(s.Value) != "":
		tokens = []string{strings.TrimSpace(s.Value)}
	}
	if strings.ContainsFunc(strings.Join(tokens, ""), func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, fmt.Errorf("%s: a token must be one line of printable ASCII with no byte-order mark, since headers carry nothing else", flag)
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%s holds no token", flag)
	}
	return tokens, nil
}
