// Command loadgen sends a reference set's test rows to a running server for a
// bounded time, and prints the throughput and latency. The token, if one is
// needed, comes from SVMTREE_TOKEN and is sent in clear text, so only to loopback.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/svmtree/svmtree/bench/load"
	"github.com/svmtree/svmtree/examples/data"
)

// The generator keeps every request and every latency in memory.
const (
	mostCallers = 1024
	mostRows    = 200_000
	longest     = 10 * time.Minute
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("loadgen", flag.ExitOnError)
	port := flags.Int("port", 50051, "the server's port on 127.0.0.1")
	name := flags.String("model", "vehicle", "a model named after the set it was trained on: vehicle, satimage, letter or shuttle")
	callers := flags.Int("callers", 32, "calls in flight")
	rows := flags.Int("rows", 1, "rows in a call")
	duration := flags.Duration("duration", 5*time.Second, "how long to send")
	_ = flags.Parse(args) // it exits on an error

	set := slices.IndexFunc(data.Sets, func(s data.Set) bool { return s.Name == *name })
	switch {
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; name the model with -model", flags.Arg(0))
	case set < 0:
		return fmt.Errorf("-model %q is not the name of an example set; -help lists them", *name)
	case *callers < 1 || *callers > mostCallers:
		return fmt.Errorf("-callers must be from 1 to %d", mostCallers)
	case *rows < 1 || *rows > mostRows:
		return fmt.Errorf("-rows must be from 1 to %d", mostRows)
	case *duration <= 0 || *duration > longest:
		return fmt.Errorf("-duration must be above 0 and at most %v", longest)
	}
	conn, err := load.Dial(fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		return err
	}
	defer conn.Close()
	if token := os.Getenv("SVMTREE_TOKEN"); token != "" {
		ctx = load.WithToken(ctx, token)
	}
	result, err := load.Run(ctx, *callers, *duration, load.Classify(conn, *name, data.Sets[set].Test(), *rows))
	if err == nil {
		fmt.Printf("%v, %.0f rows/s\n", result, result.PerSecond*float64(*rows))
	}
	return err
}
