// Package servertest runs a whole server inside a test's process, on free
// loopback ports.
package servertest

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/testenv"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Server is a running server and a clear-text client of it.
type Server struct {
	svmtreev1.SVMTreeServiceClient
	Conn                         *grpc.ClientConn
	GRPCAddr, HTTPAddr, RESTAddr string
	// Stop shuts the server down and waits for it. The test's end does so too.
	Stop func()

	tb   testing.TB
	logs *observer.ObservedLogs
}

// Config returns the default settings, with free ports and a store of the test's own.
func Config(tb testing.TB) server.Config {
	config := server.DefaultConfig()
	config.GRPCAddr, config.HTTPAddr, config.RESTAddr = "127.0.0.1:0", "127.0.0.1:0", "127.0.0.1:0"
	config.Store = filepath.Join(tb.TempDir(), "svmtree.db")
	return config
}

// Start returns once the server is ready.
func Start(tb testing.TB, config server.Config) *Server {
	tb.Helper()
	core, logs := observer.New(zap.DebugLevel)
	running, err := server.Listen(config, zap.New(core))
	Check(tb, err)
	s := &Server{GRPCAddr: running.GRPCAddr(), HTTPAddr: running.HTTPAddr(), RESTAddr: running.RESTAddr(), logs: logs, tb: tb}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- running.Run(ctx) }()
	testenv.Eventually(tb, func() error {
		if len(ended) > 0 {
			tb.Fatalf("the server ended before it was ready: %v", <-ended)
		}
		return server.CheckReady(ctx, s.HTTPAddr)
	})
	s.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			tb.Errorf("stopping the server: %v", err)
		}
	})
	tb.Cleanup(s.Stop)
	s.Conn = Dial(tb, s.GRPCAddr)
	s.SVMTreeServiceClient = svmtreev1.NewSVMTreeServiceClient(s.Conn)
	return s
}

// Dial connects in clear text, unless options say otherwise.
func Dial(tb testing.TB, target string, options ...grpc.DialOption) *grpc.ClientConn {
	tb.Helper()
	conn, err := grpc.NewClient(target, append([]grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}, options...)...)
	Check(tb, err)
	tb.Cleanup(func() { conn.Close() })
	return conn
}

// TrainRequest asks for a model named after a reference set, and waits for it.
func TrainRequest(set data.Set) *svmtreev1.TrainRequest {
	table := set.Train()
	return &svmtreev1.TrainRequest{
		Model: set.Name, Rows: Rows(table), FeatureNames: table.Names(), Wait: true,
		Options: &modelv1.TrainOptions{Cost: &set.Cost, Gamma: &set.Gamma},
	}
}

// TrainSet trains that model, and returns the set's test rows.
func (s *Server) TrainSet(ctx context.Context, set data.Set) *table.Table {
	s.tb.Helper()
	_, err := s.Train(ctx, TrainRequest(set))
	Check(s.tb, err)
	return set.Test()
}

// LogText returns all that the server has logged, at every level.
func (s *Server) LogText() string {
	var text strings.Builder
	for _, entry := range s.logs.All() {
		fmt.Fprintln(&text, entry.Message, entry.ContextMap())
	}
	return text.String()
}

// Metrics returns the text of /metrics.
func (s *Server) Metrics() string {
	s.tb.Helper()
	text, err := testenv.Get("http://" + s.HTTPAddr + "/metrics")
	Check(s.tb, err)
	return text
}

// Sum adds up the series of a metric that have all the labels, each given as name="value".
func (s *Server) Sum(metric string, labels ...string) (sum float64) {
	s.tb.Helper()
	for line := range strings.Lines(s.Metrics()) {
		matches := strings.HasPrefix(line, metric+"{") || strings.HasPrefix(line, metric+" ")
		for _, label := range labels {
			matches = matches && strings.Contains(line, label)
		}
		if matches {
			var value float64
			_, err := fmt.Sscan(line[strings.LastIndex(line, " "):], &value)
			Check(s.tb, err)
			sum += value
		}
	}
	return sum
}

// Rows returns a numeric table's rows as messages that share its cells.
func Rows(table *table.Table) []*svmtreev1.Row {
	rows, width := make([]*svmtreev1.Row, table.Rows), len(table.Columns)
	for i := range rows {
		rows[i] = &svmtreev1.Row{Features: table.Values[i*width : (i+1)*width], Label: table.Labels[i]}
	}
	return rows
}

// WithToken returns a context whose calls carry a bearer token.
func WithToken(ctx context.Context, token string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
}

// Check ends the test if err is set.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// WantStatus fails the test unless err has the code and mentions all the phrases.
func WantStatus(tb testing.TB, err error, code codes.Code, phrases ...string) {
	tb.Helper()
	matches := status.Code(err) == code
	for _, phrase := range phrases {
		matches = matches && strings.Contains(status.Convert(err).Message(), phrase)
	}
	if !matches {
		tb.Errorf("got %v, want %v that mentions %q", err, code, phrases)
	}
}
