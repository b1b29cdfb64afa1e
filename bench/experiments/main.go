// Command experiments measures accuracy through the built server and client, and
// prints the tables of docs/accuracy.md. Run it with "make experiments".
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/svmtree/svmtree/bench/internal/product"
)

// part is one experiment.
type part struct {
	name, title string
	run         func(*lab, context.Context) error
}

var parts = []part{
	{"tables", "Against gradient boosting", (*lab).tables},
	{"defaults", "The example data", (*lab).defaults},
	{"band", "The margin band", (*lab).band},
	{"structure", "Tree structure", (*lab).structure},
	{"runoff", "Runoff", (*lab).runoff},
}

func main() {
	l := &lab{}
	only := flag.String("only", "", "run only these `parts`: tables,defaults,band,structure,runoff")
	flag.BoolVar(&l.wholeGrid, "whole-grid", false, "structure: search the grid on all training rows with 5 folds, which is far slower")
	flag.StringVar(&l.folder, "tables", "", "tables: a `folder` of CSV files with a header and the label last")
	flag.Parse()
	if err := l.run(*only); err != nil {
		fmt.Fprintln(os.Stderr, "experiments:", err)
		os.Exit(1)
	}
}

func (l *lab) run(only string) error {
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if l.server, err = product.Start(ctx); err != nil {
		return err
	}
	defer l.server.Stop()
	for _, p := range chosen {
		fmt.Printf("\n## %s\n", p.title)
		if err := p.run(l, ctx); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

func choose(only string) (chosen []part, err error) {
	if only == "" {
		return parts, nil
	}
	for name := range strings.SplitSeq(only, ",") {
		i := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no part %q; -h lists them", name)
		}
		chosen = append(chosen, parts[i])
	}
	return chosen, nil
}
