package api_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/wire"
	"github.com/svmtree/svmtree/proto/inference"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// callsOf returns a Classify and a ModelInfer of the first rows of satimage.
func callsOf(ctx context.Context, s *servertest.Server, rows int) map[string]func() error {
	test := data.Satimage.Test()
	width := len(test.Columns)
	test.Rows, test.Values, test.Labels = rows, test.Values[:rows*width], nil
	classify := &svmtreev1.ClassifyRequest{Model: "satimage", Packed: wire.Packed(test)}
	if rows == 1 {
		classify.Packed, classify.Rows = nil, []*svmtreev1.Row{{Features: test.Values}}
	}
	infer, client := inferRequest("satimage", width, test.Values, "FP64", true), inference.NewGRPCInferenceServiceClient(s.Conn)
	return map[string]func() error{
		"Classify":   func() error { _, err := s.Classify(ctx, classify); return err },
		"ModelInfer": func() error { _, err := client.ModelInfer(ctx, infer); return err },
	}
}

func TestBatchesAllocateNothingPerRow(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on satimage")
	}
	s := servertest.Start(t, servertest.Config(t))
	s.TrainSet(t.Context(), data.Satimage)
	for name, call := range callsOf(t.Context(), s, 2000) {
		// The count covers the client and both ends of the transport too.
		if allocations := testing.AllocsPerRun(10, func() { check(t, call()) }); allocations > 1000 {
			t.Errorf("%s of 2000 rows made %v allocations", name, allocations)
		}
	}
}

// BenchmarkCall times whole calls over loopback, with the client in the same process.
func BenchmarkCall(b *testing.B) {
	config := servertest.Config(b)
	config.Token.Value = adminToken
	s, ctx := servertest.Start(b, config), servertest.WithToken(b.Context(), adminToken)
	s.TrainSet(ctx, data.Satimage)
	for _, rows := range []int{1, 1000} {
		calls := callsOf(ctx, s, rows)
		for _, name := range []string{"Classify", "ModelInfer"} {
			b.Run(fmt.Sprintf("%s/rows=%d", name, rows), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := calls[name](); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
