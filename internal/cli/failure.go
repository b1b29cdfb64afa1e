package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/wire"
)

// explain puts an error in a user's terms: options as flags, and without
// gRPC's "rpc error: code =".
func (a *app) explain(err error) string {
	text := problem.Rewrite(wire.Received(err), asFlag).Error()
	if call, ok := errors.AsType[wire.CallError](err); ok {
		return strings.Replace(text, call.Error(), a.explainStatus(call.GRPCStatus()), 1)
	}
	return text
}

// asFlag spells an option as the flag, of the client or the server, that sets it.
func asFlag(p problem.Part) problem.Part {
	if p.Option != "" {
		p.Text = "--" + strings.ReplaceAll(p.Option, "_", "-")
	}
	return p
}

func (a *app) explainStatus(s *status.Status) string {
	switch {
	case s.Code() == codes.Unauthenticated:
		return s.Message() + " (see --token and --token-file)"
	case s.Code() == codes.Unimplemented:
		return fmt.Sprintf("%s does not serve this call; is it an svmtree-server whose --role is all or serve? (%s)",
			a.connection.server, s.Message())
	case s.Code() == codes.Unavailable && !a.connected():
		return a.explainConnection(s.Message())
	}
	return s.Message()
}

// connected tells a server that refuses a call from one that is not there.
func (a *app) connected() bool {
	return a.channel == nil || a.channel.GetState() == connectivity.Ready
}

// explainConnection reads gRPC's account of a failed connection, which comes
// only as text.
func (a *app) explainConnection(detail string) string {
	if _, quoted, ok := strings.Cut(detail, "desc = "); ok {
		detail = strings.ReplaceAll(strings.Trim(quoted, `"`), `\"`, `"`)
	}
	const advice = "start one by running svmtree-server, or name another with --server; train, classify, evaluate and models show need none for a file such as ./NAME.svmtree"
	server := a.connection.server
	switch {
	case strings.Contains(detail, "connection refused"):
		return fmt.Sprintf("no server answers at %s; %s", server, advice)
	case strings.Contains(detail, "while dialing"), strings.Contains(detail, "resolver"), strings.Contains(detail, "lookup"):
		return fmt.Sprintf("no server answers at %s (%s); %s", server, detail, advice)
	case a.channel.GetState() != connectivity.TransientFailure:
		return fmt.Sprintf("lost the connection to %s (%s)", server, detail)
	case a.connection.usesTLS():
		return fmt.Sprintf("TLS with %s failed (%s); check the --tls flags against the server's", server, detail)
	}
	return fmt.Sprintf("%s does not answer plain gRPC (%s); check that this is the gRPC port, or add --tls", server, detail)
}

const (
	retryPause = 100 * time.Millisecond
	// busyPatience outlasts a burst of overload.
	busyPatience = 3 * time.Second
	// callPatience outlasts a restart, for a command that has work to lose.
	callPatience = 30 * time.Second
)

// retry repeats a call that is safe to repeat while the server is unavailable.
// It is not for finding the server, whose absence should show at once.
func retry[T any](ctx context.Context, patience time.Duration, call func() (T, error)) (T, error) {
	var deadline time.Time
	for pause := retryPause; ; pause = min(2*pause, time.Second) {
		result, err := call()
		if status.Code(err) != codes.Unavailable {
			return result, err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(patience)
		} else if time.Now().After(deadline) {
			return result, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}
