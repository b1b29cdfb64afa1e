package server

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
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
	RESTAddr           string // empty for none
	Store, ImportDir   string
	Role               Role
	KeepVersions       int // of each model; 0 keeps all

	Token, ClassifyToken Secret
	TLS                  TLSFiles
	AllowUnauthenticated bool
	// Reload has the token files read at once, rather than within a second. It may be nil.
	Reload <-chan os.Signal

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
	if err := c.checkExposure("--grpc-addr", c.GRPCAddr, "train, export and delete models"); err != nil || c.RESTAddr == "" {
		return err
	}
	return c.checkExposure("--rest-addr", c.RESTAddr, "call every model")
}

func (c Config) checkExposure(flag, address, risk string) error {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return fmt.Errorf("%s needs a HOST:PORT: %w", flag, err)
	}
	guarded := c.Token != Secret{} || c.ClassifyToken != Secret{} || c.TLS.ClientCA != ""
	if !addr.IP.IsLoopback() && !guarded && !c.AllowUnauthenticated && c.Role != RoleTrain {
		return fmt.Errorf("%s %s would let anyone on the network %s: "+
			"set --token or --token-file, or --tls-client-ca for mutual TLS; if a service mesh checks callers, set --allow-unauthenticated", flag, address, risk)
	}
	return nil
}
