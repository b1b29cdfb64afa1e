package server

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strings"
	"time"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/api"
	"github.com/svmtree/svmtree/internal/jobs"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/telemetry"
)

// Role is the share of the work that a process does.
type Role string

// The roles.
const (
	RoleAll   Role = "all"
	RoleServe Role = "serve" // answers calls and queues jobs
	RoleTrain Role = "train" // works on jobs
)

// Config is a server's settings, one for each flag of svmtree-server.
type Config struct {
	GRPCAddr, HTTPAddr string
	Store, ImportDir   string
	Role               Role
	KeepVersions       int // of each model; 0 keeps all

	Token, ClassifyToken Secret
	TLS                  TLSFiles
	AllowUnauthenticated bool

	OTLPEndpoint string
	TraceSample  float64
	Pprof        bool

	DrainDelay, ShutdownTimeout time.Duration

	Cores                    int // for heavy work; 0 means all
	TrainMemory, ModelMemory int64
	TrainJobs, MaxQueuedJobs int
	JobLease, JobRetention   time.Duration

	Limits                  api.Limits
	MaxFeatures, MaxClasses int
}

// Secret is a token given directly or in a file.
type Secret struct{ Value, File string }

// DefaultConfig returns the settings of a server started with no flags.
func DefaultConfig() Config {
	return Config{
		GRPCAddr:        "127.0.0.1:50051",
		HTTPAddr:        "127.0.0.1:9464",
		Store:           "svmtree.db",
		Role:            RoleAll,
		TraceSample:     telemetry.DefaultTraceSample,
		ShutdownTimeout: 20 * time.Second,
		TrainMemory:     1 << 30,
		ModelMemory:     registry.DefaultMemoryBytes,
		TrainJobs:       jobs.DefaultWorkers,
		MaxQueuedJobs:   jobs.DefaultMaxQueued,
		JobLease:        jobs.DefaultLease,
		JobRetention:    jobs.DefaultRetention,
		MaxFeatures:     100_000,
		MaxClasses:      1000,
		Limits: api.Limits{
			Limits:       admission.Limits{MessageBytes: 64 << 20, Calls: 1024, Streams: 256, InFlightBytes: 1 << 30, Stall: 5 * time.Minute},
			Rows:         1_000_000,
			DatasetBytes: 2 << 30,
			ModelBytes:   1 << 30,
		},
	}
}

func (c Config) datasetLimits() table.Limits {
	return table.Limits{Features: c.MaxFeatures, Classes: c.MaxClasses, Bytes: c.Limits.DatasetBytes}
}

// check refuses settings that are wrong together, or unsafe.
func (c Config) check() error {
	switch {
	case c.Role != RoleAll && c.Role != RoleServe && c.Role != RoleTrain:
		return fmt.Errorf("--role is %q; use all, serve or train", c.Role)
	case c.TraceSample < 0 || c.TraceSample > 1 || math.IsNaN(c.TraceSample):
		return fmt.Errorf("--trace-sample is %v; it must be from 0 to 1", c.TraceSample)
	case (c.TLS.Cert == "") != (c.TLS.Key == ""):
		return errors.New("--tls-cert and --tls-key go together; set both")
	case c.TLS.ClientCA != "" && c.TLS.Cert == "":
		return errors.New("--tls-client-ca needs --tls-cert and --tls-key")
	case c.GRPCAddr == "" || c.HTTPAddr == "":
		return errors.New("--grpc-addr and --http-addr each need a HOST:PORT")
	}
	addr, err := net.ResolveTCPAddr("tcp", c.GRPCAddr)
	if err != nil {
		return fmt.Errorf("--grpc-addr needs a HOST:PORT: %w", err)
	}
	guarded := c.Token != Secret{} || c.ClassifyToken != Secret{} || c.TLS.ClientCA != ""
	if !addr.IP.IsLoopback() && !guarded && !c.AllowUnauthenticated && c.Role != RoleTrain {
		return fmt.Errorf("--grpc-addr %s would let anyone on the network train, export and delete models: "+
			"set --token or --token-file, or --tls-client-ca for mutual TLS; if a service mesh checks callers, set --allow-unauthenticated", c.GRPCAddr)
	}
	return nil
}

func (c Config) tokens() (tokens admission.Tokens, err error) {
	if tokens.Admin, err = c.Token.read("--token"); err != nil {
		return tokens, err
	}
	if tokens.Classifier, err = c.ClassifyToken.read("--classify-token"); err != nil {
		return tokens, err
	}
	if tokens.Admin != "" && tokens.Admin == tokens.Classifier {
		return tokens, errors.New("--token and --classify-token are the same, so either could do everything; make them differ")
	}
	return tokens, nil
}

// read returns the token, or "" if none is set. Its errors never quote it.
func (s Secret) read(flag string) (string, error) {
	token := s.Value
	switch {
	case s == Secret{}:
		return "", nil
	case s.Value != "" && s.File != "":
		return "", fmt.Errorf("%s and %[1]s-file are both set, as flags or in the environment; set one", flag)
	case s.File != "":
		flag += "-file"
		text, err := os.ReadFile(s.File)
		if err != nil {
			return "", fmt.Errorf("%s: %w", flag, err)
		}
		token = string(text)
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return "", fmt.Errorf("%s holds no token", flag)
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one line of printable ASCII with no byte-order mark, since gRPC headers carry nothing else", flag)
	}
	return token, nil
}
