// Package cli owns the commands of the svmtree client: their flags, the calls
// they make and how results and failures are shown.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/svmtree/svmtree/internal/report"
	"github.com/svmtree/svmtree/internal/version"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// The exit statuses of a failed command.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// app is what all commands share.
type app struct {
	stdout     *checkedWriter
	stderr     io.Writer
	json       bool
	connection connection

	service svmtreev1.SVMTreeServiceClient // set once the command line has been accepted
	channel *grpc.ClientConn               // nil for a model file
}

// Main runs the process's command line and returns its exit status.
func Main() int {
	return run(os.Args[1:], os.Stdout, os.Stderr)
}

func run(args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: &checkedWriter{Writer: stdout}, stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if a.channel != nil {
		defer a.channel.Close()
	}
	switch {
	case a.stdout.err != nil:
		a.say("svmtree: writing the result: %v", a.stdout.err)
		return exitFailure
	case err == nil:
		return 0
	case a.service == nil:
		for line := range strings.Lines("svmtree: " + strings.TrimSpace(a.explain(err))) {
			a.say("%s", strings.TrimSpace(line))
		}
		a.say("See '%s --help'.", cmd.CommandPath())
		return exitUsage
	}
	a.sayFailure(err, args)
	if errors.Is(err, errInterrupted) {
		return exitInterrupted
	}
	return exitFailure
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "svmtree",
		Short: "Train and query SVM decision trees",
		Long: `Train and query SVM decision trees, in a file or on an svmtree-server.

A model reference, REF, is NAME, NAME@3 or NAME@alias on a server. A NAME or REF
that holds a / is a model file, and needs no server. A data FILE is CSV or
another delimited table, .xlsx, Parquet, JSON Lines, ARFF or LIBSVM data, plain
or gzipped; - is standard input.`,
		Example: `  svmtree train ./vehicle.svmtree train.csv
  svmtree classify ./vehicle.svmtree new.csv > answers.csv
  svmtree evaluate ./vehicle.svmtree test.csv`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	// Declared late, as cobra would, these two swallow the flag that follows them.
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as one JSON object")
	root.PersistentFlags().AddFlagSet(a.connection.declareFlags())
	root.AddCommand(a.trainCommand(), a.classifyCommand(), a.evaluateCommand(), a.compareCommand(),
		a.modelsCommand(), a.jobsCommand(), a.datasetsCommand())
	return root
}

// command makes a command that calls the service. Its arguments are counted
// from use, where [BRACKETS] mark an optional one and ... any number more. Whatever fails before
// action, its PreRunE included, is reported as a mistake in the command line.
func (a *app) command(use, short string, action func(ctx context.Context, args []string) error) *cobra.Command {
	most := strings.Count(use, " ")
	least := most - strings.Count(use, "[")
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < least || (len(args) > most && !strings.Contains(use, "...")) {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			if empty := slices.Index(args, ""); empty >= 0 {
				return fmt.Errorf("%s is empty", strings.Trim(strings.Fields(use)[min(1+empty, most)], "[]."))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.connect(cmd, args); err != nil {
				return err
			}
			return action(cmd.Context(), args)
		},
	}
	cmd.Flags().SortFlags = false // they are declared in groups
	return cmd
}

// group makes a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		// Without these two, cobra answers a mistyped command with success.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// onModelFiles lists the commands that work with no server.
var onModelFiles = []string{"svmtree train", "svmtree classify", "svmtree evaluate", "svmtree models show"}

func (a *app) connect(cmd *cobra.Command, args []string) (err error) {
	if len(args) > 0 && isModelFile(args[0]) && slices.Contains(onModelFiles, cmd.CommandPath()) {
		a.service = newLocalService(args[0])
		return nil
	}
	if a.channel, err = a.connection.open(); err == nil {
		a.service = svmtreev1.NewSVMTreeServiceClient(a.channel)
	}
	return err
}

var errInterrupted = errors.New("interrupted")

// interruptible is for work that must tidy up after Ctrl-C; everywhere else
// the signal just ends the process, as a second one does here.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// say writes a line to standard error. Like print, it keeps control codes in
// labels, column names and the server's messages from the terminal.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stderr, report.Printable(fmt.Sprintf(format, args...)))
}

// print writes a line of the result.
func (a *app) print(format string, args ...any) {
	fmt.Fprintln(a.stdout, report.Printable(fmt.Sprintf(format, args...)))
}

// printResult prints a one-line result, or its object under --json.
func (a *app) printResult(result object, format string, args ...any) error {
	if a.json {
		return a.printJSON(result)
	}
	a.print(format, args...)
	return nil
}

// checkedWriter remembers a failed write, so that no command can lose part of
// its result and still succeed.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.Writer.Write(p)
	}
	return n, w.err
}
