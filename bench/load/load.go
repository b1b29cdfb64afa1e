// Package load sends calls for a bounded time and measures them.
package load

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Call makes the nth call of a run.
type Call func(ctx context.Context, n int) error

// Result is what a run measured.
type Result struct {
	PerSecond float64
	P50, P99  time.Duration
}

func (r Result) String() string {
	return fmt.Sprintf("%.0f calls/s, p50 %v, p99 %v", r.PerSecond, r.P50.Round(time.Microsecond), r.P99.Round(time.Microsecond))
}

// Run has each caller make one call after another until the time is up, or a
// call fails.
func Run(ctx context.Context, callers int, duration time.Duration, call Call) (Result, error) {
	// The generator shares the machine with the server, so it should collect seldom.
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	latencies := make([][]time.Duration, callers)
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for caller := range callers {
		group.Go(func() error {
			for n, sent := caller, time.Now(); n == caller || sent.Sub(began) < duration; n += callers {
				if err := call(ctx, n); err != nil {
					return err
				}
				answered := time.Now()
				latencies[caller], sent = append(latencies[caller], answered.Sub(sent)), answered
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	elapsed := time.Since(began)
	all := slices.Concat(latencies...)
	slices.Sort(all)
	return Result{float64(len(all)) / elapsed.Seconds(), all[len(all)/2], all[len(all)*99/100]}, nil
}

// Dial connects in clear text, with fixed flow-control windows like the client's.
func Dial(address string) (*grpc.ClientConn, error) {
	return grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(4<<20), grpc.WithStaticConnWindowSize(4<<20),
		grpc.WithWriteBufferSize(256<<10), // a batch goes out in one write
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)))
}

// WithToken returns a context whose calls carry a bearer token.
func WithToken(ctx context.Context, token string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
}

// Batches cuts a table into unlabelled tables of size rows, wrapping round to
// fill the last.
func Batches(t *table.Table, size int) []*table.Table {
	var batches []*table.Table
	for first := 0; first < t.Rows; first += size {
		rows := kernel.Sequence(size)
		for i := range rows {
			rows[i] = int32((first + i) % t.Rows)
		}
		batch := t.Select(rows)
		batch.Labels = nil
		batches = append(batches, batch)
	}
	return batches
}

// Classify returns a call that classifies the next size rows of a numeric table:
// one as a plain row, more in packed form.
func Classify(conn *grpc.ClientConn, model string, t *table.Table, size int) Call {
	var requests []*svmtreev1.ClassifyRequest
	for _, batch := range Batches(t, size) {
		request := &svmtreev1.ClassifyRequest{Model: model}
		if size == 1 {
			request.Rows = []*svmtreev1.Row{{Features: batch.Values}}
		} else {
			request.Packed = wire.Packed(batch)
		}
		requests = append(requests, request)
	}
	client := svmtreev1.NewSVMTreeServiceClient(conn)
	return func(ctx context.Context, n int) error {
		_, err := client.Classify(ctx, requests[n%len(requests)])
		return err
	}
}
