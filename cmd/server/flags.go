package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/svmtree/svmtree/internal/server"
)

type settings struct {
	server.Config
	logLevel, logFormat string
}

func (s *settings) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&s.GRPCAddr, "grpc-addr", s.GRPCAddr, "the `address` for gRPC")
	flags.StringVar(&s.RESTAddr, "rest-addr", "", "also classify over HTTP and JSON at this `address`")
	flags.StringVar(&s.HTTPAddr, "http-addr", s.HTTPAddr, "the `address` for /metrics, /healthz and /readyz")
	flags.StringVar(&s.Store, "store", s.Store, "the store's `location`: a SQLite path or a postgres:// URL")
	flags.StringVar(&s.ImportDir, "import-dir", "", "a `folder` of NAME.svmtree files, each imported when it has changed")
	flags.StringVar((*string)(&s.Role), "role", string(s.Role), "this process's `role`: all, serve or train")
	flags.Var(duration{&s.DrainDelay, 0}, "drain-delay", "how long to keep serving, unready, once told to stop")
	flags.Var(duration{&s.ShutdownTimeout, 0}, "shutdown-timeout", "how long to wait after that for calls in flight")
	s.addSecurityFlags(flags)
	s.addTelemetryFlags(flags)
	s.addLimitFlags(flags)
	for flag, choices := range map[string][]string{
		"role":       {"all", "serve", "train"},
		"log-level":  {"debug", "info", "warn", "error"},
		"log-format": {"auto", "json", "console"},
	} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	}
}

func (s *settings) addSecurityFlags(flags *pflag.FlagSet) {
	flags.Var(secret{&s.Token.Value}, "token", "the bearer `token` that may do everything")
	flags.Var(secret{&s.Token.File}, "token-file", "a `file` of such tokens, one a line, reloaded when it changes")
	flags.Var(secret{&s.ClassifyToken.Value}, "classify-token", "the bearer `token` that may only classify and read model metadata")
	flags.Var(secret{&s.ClassifyToken.File}, "classify-token-file", "a `file` of such tokens, one a line, reloaded when it changes")
	flags.StringVar(&s.TLS.Cert, "tls-cert", "", "the server's certificate `file`, reloaded when it changes")
	flags.StringVar(&s.TLS.Key, "tls-key", "", "its private key `file`")
	flags.StringVar(&s.TLS.ClientCA, "tls-client-ca", "", "require client certificates signed by a CA in this `file`")
	flags.BoolVar(&s.AllowUnauthenticated, "allow-unauthenticated", false, "listen beyond loopback with neither a token nor mutual TLS")
}

func (s *settings) addTelemetryFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.logLevel, "log-level", "info", "the lowest `level` to log: debug, info, warn or error")
	flags.StringVar(&s.logFormat, "log-format", "auto", "the log's `format`: json, console, or auto for console on a terminal")
	flags.StringVar(&s.OTLPEndpoint, "otlp-endpoint", "", "send traces to the OTLP/gRPC collector at this `URL`")
	flags.Float64Var(&s.TraceSample, "trace-sample", s.TraceSample, "the `share` of calls to trace when the caller has not decided")
	flags.BoolVar(&s.Pprof, "pprof", false, "serve /debug/pprof/ on --http-addr")
}

func (s *settings) addLimitFlags(flags *pflag.FlagSet) {
	flags.Var(size{&s.TrainMemory}, "train-memory", "memory for the solver and its kernel caches, shared by all running jobs")
	flags.Var(size{&s.ModelMemory}, "model-memory", "memory for loaded versions; aliased ones that do not fit are loaded when called")
	flags.Var(count{&s.KeepVersions}, "keep-versions", "prune each model to this many versions, plus those that an alias or rollback needs (default: keep all)")
	flags.Var(count{&s.TrainJobs}, "train-jobs", "jobs that this process runs at once")
	flags.Var(count{&s.MaxQueuedJobs}, "max-queued-jobs", "jobs that may wait in the queue")
	flags.Var(duration{&s.JobLease, shortestWait}, "job-lease", "how long a worker may be silent before its job runs again")
	flags.Var(duration{&s.JobRetention, shortestWait}, "job-retention", "how long finished jobs are kept")
	flags.Var(size{&s.Limits.MessageBytes}, "max-message-size", "the largest request, or Classify reply, after decompression")
	flags.Var(count{&s.Limits.Rows}, "max-rows", "rows in one message")
	flags.Var(count{&s.MaxFeatures}, "max-features", "features of a model, after one-hot encoding")
	flags.Var(count{&s.MaxClasses}, "max-classes", "classes of a model")
	flags.Var(size{&s.Limits.DatasetBytes}, "max-dataset-size", "the largest dataset, at 8 bytes a cell")
	flags.Var(size{&s.Limits.ModelBytes}, "max-model-size", "the largest model file to train or import, after decompression")
	flags.Var(count{&s.Limits.Calls}, "max-calls", "unary calls in flight")
	flags.Var(count{&s.Limits.Streams}, "max-streams", "streaming calls in flight, for each method")
	flags.Var(size{&s.Limits.InFlightBytes}, "max-inflight-size", "memory for all large requests and replies in flight")
	flags.Var(duration{&s.Limits.Stall, shortestWait}, "stall-timeout", "how long a call may wait for its client")
}

// readEnvironment gives each flag that is not on the command line the value of
// its variable. This is done after parsing, so that --help shows no secret.
func readEnvironment(cmd *cobra.Command, _ []string) (failed error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		variable := "SVMTREE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(variable)
		if value == "" || flag.Changed || flag.Annotations[cobra.FlagSetByCobraAnnotation] != nil {
			return
		}
		if err := flag.Value.Set(value); err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s: %w", variable, err))
		}
	})
	return failed
}
