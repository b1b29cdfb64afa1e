// Command bench measures svmtree beside its peers, in one run, and prints the
// tables of docs/performance.md. It needs Linux and micromamba. Arguments name
// the sections to run; the default is all of them.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/bench/internal/conda"
	"github.com/svmtree/svmtree/bench/internal/product"
	"github.com/svmtree/svmtree/internal/kernel"
)

// bench is the state of a run.
type bench struct {
	server   *product.Server
	measured map[string]contest // by task name, so that sections share the peers' times
	served   map[string]bool    // the tasks whose models the server has
}

type section struct {
	name string
	run  func(*bench, context.Context) error
}

var sections = []section{
	{"reference", (*bench).referenceSets},
	{"calls", (*bench).oneRowGRPCCalls},
	{"http", (*bench).oneRowHTTPCalls},
	{"batches", (*bench).batchCalls},
	{"fairness", (*bench).fairness},
	{"commands", (*bench).commands},
	{"features", (*bench).features},
	{"libsvm", (*bench).libsvm},
	{"readers", (*bench).readers},
	{"runoff", (*bench).runoff},
	{"other", (*bench).otherSets},
	{"scale", (*bench).largeSets},
	{"tuning", (*bench).tuning},
	{"noisy", (*bench).noisyRows},
	{"boosting", (*bench).boostedTables},
	{"text", (*bench).text},
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) == 2 && args[0] == measureMode:
		return measureHere(ctx, args[1])
	case len(args) == 1 && args[0] == emptyMode:
		return serveEmpty(ctx)
	case len(args) == 1 && args[0] == emptyHTTPMode:
		return serveEmptyHTTP(ctx)
	}
	flag.Parse()
	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	if err := conda.Env(peersDir).Install(ctx, condaPackages...); err != nil {
		return err
	}
	b := &bench{measured: map[string]contest{}, served: map[string]bool{}}
	if b.server, err = product.Start(ctx); err != nil {
		return err
	}
	defer b.server.Stop()

	fmt.Printf("%d cores, %s kernels, %s\n", runtime.GOMAXPROCS(0), kernel.Implementation(), runtime.Version())
	for _, s := range chosen {
		fmt.Printf("\n## %s\n", s.name)
		if err := s.run(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func choose(args []string) ([]section, error) {
	if len(args) == 0 {
		return sections, nil
	}
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	var chosen []section
	for _, arg := range args {
		i := slices.Index(names, arg)
		if i < 0 {
			return nil, fmt.Errorf("there is no section %q; choose from %s", arg, strings.Join(names, ", "))
		}
		chosen = append(chosen, sections[i])
	}
	return chosen, nil
}
