// Command server, built as svmtree-server, trains and serves SVM decision trees over gRPC.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/telemetry"
	"github.com/svmtree/svmtree/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "svmtree-server:", err)
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	settings := settings{Config: server.DefaultConfig()}
	root := &cobra.Command{
		Use:   "svmtree-server",
		Short: "Train and serve SVM decision trees over gRPC",
		Long: "Train and serve SVM decision trees over gRPC.\n\n" +
			"No flag is needed. Each one also reads an environment variable:\nSVMTREE_GRPC_ADDR for --grpc-addr, and so on.",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
		Args:          flagsOnly,
		PreRunE:       readEnvironment,
		RunE:          func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), settings) },
	}
	settings.addFlags(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(healthcheckCommand(), moveStoreCommand())
	return root
}

// flagsOnly does not quote a stray argument, which may be a token or a
// database URL that lost its flag.
func flagsOnly(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("an argument is neither a command nor a flag's value; see %s --help", cmd.CommandPath())
	}
	return nil
}

func serve(ctx context.Context, settings settings) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	settings.Reload = hangups
	log, err := telemetry.NewLogger(os.Stderr, settings.logLevel, settings.logFormat)
	if err != nil {
		return err
	}
	// The trace exporter reports its failures through the standard logger.
	restore, err := zap.RedirectStdLogAt(log, zap.WarnLevel)
	if err != nil {
		return err
	}
	defer restore()
	// While all its processors compute, Go looks at the network only every 10 ms.
	// With as many again left idle, the system wakes one as soon as a call comes.
	settings.Cores = runtime.GOMAXPROCS(0)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2 * settings.Cores))
	s, err := server.Listen(settings.Config, log)
	if err != nil {
		return err
	}
	// Small models leave a heap of a few megabytes, which busy traffic would
	// have collected many times a second. This block is never touched, so it
	// takes no memory itself, but it counts when the collector sets its pace.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	return s.Run(ctx)
}

func healthcheckCommand() *cobra.Command {
	addr := server.DefaultConfig().HTTPAddr
	cmd := &cobra.Command{
		Use:     "healthcheck",
		Short:   "Exit with 0 if the server at --http-addr is ready",
		Args:    cobra.NoArgs,
		PreRunE: readEnvironment,
		RunE:    func(cmd *cobra.Command, _ []string) error { return server.CheckReady(cmd.Context(), addr) },
	}
	cmd.Flags().StringVar(&addr, "http-addr", addr, "the server's HTTP `address`")
	return cmd
}

func moveStoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "move-store FROM TO",
		Short:   "Copy models, aliases and datasets to an empty store",
		Example: "  svmtree-server move-store svmtree.db postgres://svmtree@db/svmtree",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			moved, err := store.Move(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "copied models: %d, versions: %d, aliases: %d, datasets: %d\n",
				moved.Models, moved.Versions, moved.Aliases, moved.Datasets)
			return err
		},
	}
}
