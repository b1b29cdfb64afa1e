package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/svmtree/svmtree/internal/admission"
)

const (
	defaultServer = "127.0.0.1:50051"
	// connectTimeout bounds the wait for an address that swallows packets.
	connectTimeout = 5 * time.Second
	// flowWindow lets several batches be on the wire without a ramp-up.
	flowWindow = 8 << 20
)

// connection holds the flags that say which server to reach, and how.
type connection struct {
	flags *pflag.FlagSet

	server           string
	token, tokenFile string
	allowCleartext   bool

	tls                               bool
	caFile, certFile, keyFile, verify string
}

func (c *connection) declareFlags() *pflag.FlagSet {
	f := pflag.NewFlagSet("connection", pflag.ContinueOnError)
	f.StringVar(&c.server, "server", defaultServer, "the server's `HOST:PORT`")
	f.StringVar(&c.token, "token", "", "the bearer `TOKEN` to send")
	f.StringVar(&c.tokenFile, "token-file", "", "send the first token in `FILE`")
	f.BoolVar(&c.allowCleartext, "allow-cleartext-token", false, "send the token without TLS to a server beyond loopback")
	f.BoolVar(&c.tls, "tls", false, "use TLS; the other --tls flags imply it")
	f.StringVar(&c.caFile, "tls-ca", "", "trust the authorities in PEM `FILE` instead of the system's")
	f.StringVar(&c.certFile, "tls-client-cert", "", "present the certificate in PEM `FILE`, for mutual TLS")
	f.StringVar(&c.keyFile, "tls-client-key", "", "that certificate's key, in PEM `FILE`")
	f.StringVar(&c.verify, "tls-server-name", "", "expect `NAME` in the server's certificate instead of its host")
	f.VisitAll(func(flag *pflag.Flag) { flag.Usage += " [$" + variableOf(flag) + "]" })
	c.flags = f
	return f
}

func variableOf(flag *pflag.Flag) string {
	return "SVMTREE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// readEnvironment fills the flags that the command line left out. Doing it
// after parsing keeps a token out of the defaults that --help prints.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	tokenGiven := flags.Changed("token") || flags.Changed("token-file")
	flags.VisitAll(func(flag *pflag.Flag) {
		value := os.Getenv(variableOf(flag))
		if value == "" || flag.Changed || tokenGiven && strings.HasPrefix(flag.Name, "token") {
			return
		}
		if flag.Value.Set(value) != nil {
			err = fmt.Errorf("%s must be true or false", variableOf(flag))
		}
	})
	return err
}

func (c *connection) usesTLS() bool {
	return c.tls || cmp.Or(c.caFile, c.certFile, c.keyFile, c.verify) != ""
}

// open checks the flags and makes a channel, which connects on first use.
func (c *connection) open() (*grpc.ClientConn, error) {
	if err := readEnvironment(c.flags); err != nil {
		return nil, err
	}
	host, _, err := net.SplitHostPort(c.server)
	if err != nil || strings.Contains(c.server, "/") {
		return nil, fmt.Errorf("--server %q is not HOST:PORT, such as %s", c.server, defaultServer)
	}
	transport, err := c.transport()
	if err != nil {
		return nil, err
	}
	token, err := c.readToken()
	if err != nil {
		return nil, err
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithDisableServiceConfig(),
		grpc.WithStaticStreamWindowSize(flowWindow),
		grpc.WithStaticConnWindowSize(flowWindow),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: retryPause, Multiplier: 1.5, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: connectTimeout,
		}),
	}
	if token != "" {
		if !c.usesTLS() && !c.allowCleartext && !isLoopback(host) {
			return nil, fmt.Errorf("refusing to send the token in clear text to %s: "+
				"use --tls, or --allow-cleartext-token if something else encrypts the link", c.server)
		}
		options = append(options, grpc.WithPerRPCCredentials(bearer(token)))
	}
	if isLoopback(host) {
		options = append(options, grpc.WithNoProxy())
	}
	// Naming the scheme stops a host such as "unix" from being taken for one.
	return grpc.NewClient("dns:///"+c.server, options...)
}

// isLoopback looks no name up: an answer could change before the dial.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "" || strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (c *connection) readToken() (string, error) {
	if c.tokenFile == "" {
		return strings.TrimSpace(c.token), nil
	}
	if c.token != "" {
		return "", errors.New("give --token or --token-file, not both")
	}
	text, err := os.ReadFile(c.tokenFile)
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	tokens := admission.TokensIn(string(text))
	if len(tokens) == 0 {
		return "", fmt.Errorf("--token-file: %s is empty", c.tokenFile)
	}
	return tokens[0], nil
}

func (c *connection) transport() (credentials.TransportCredentials, error) {
	if !c.usesTLS() {
		return insecure.NewCredentials(), nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: c.verify}
	if c.caFile != "" {
		pem, err := os.ReadFile(c.caFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", c.caFile)
		}
	}
	if (c.certFile == "") != (c.keyFile == "") {
		return nil, errors.New("--tls-client-cert and --tls-client-key go together")
	}
	if c.certFile != "" {
		pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-client-cert and --tls-client-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return credentials.NewTLS(config), nil
}

// bearer sends a token with every call.
type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

// RequireTransportSecurity is false because open has already decided.
func (bearer) RequireTransportSecurity() bool { return false }
