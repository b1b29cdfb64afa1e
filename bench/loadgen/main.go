// Command loadgen sends a reference set's test rows to a running server for a
// bounded time, and prints the throughput and latency. The token, if one is
// needed, comes from SVMTREE_TOKEN and is sent in clear text, so only to loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/svmtree/svmtree/bench/load"
	"github.com/svmtree/svmtree/examples/data"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	port := flag.Int("port", 50051, "the server's port on 127.0.0.1")
	name := flag.String("model", "vehicle", "a model named after the set it was trained on: vehicle, satimage, letter or shuttle")
	callers := flag.Int("callers", 32, "calls in flight")
	rows := flag.Int("rows", 1, "rows in a call")
	duration := flag.Duration("duration", 5*time.Second, "how long to send; at most 10m")
	flag.Parse()

	set := slices.IndexFunc(data.Sets, func(s data.Set) bool { return s.Name == *name })
	if set < 0 || *callers < 1 || *rows < 1 || *duration > 10*time.Minute {
		flag.Usage()
		return errors.New("a flag is out of range")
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
