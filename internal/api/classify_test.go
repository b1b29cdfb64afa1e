package api_test

import (
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestRowsPackedAndStreamAgree(t *testing.T) {
	s, test := startVehicle(t)
	rows := servertest.Rows(test)
	request := func(rows []*svmtreev1.Row, packed *svmtreev1.PackedRows) *svmtreev1.ClassifyRequest {
		return &svmtreev1.ClassifyRequest{Model: "vehicle", Rows: rows, Packed: packed, TopK: math.MaxInt32, Trace: true, MinMembership: 0.9}
	}
	batch, err := s.Classify(t.Context(), request(rows, nil))
	check(t, err)
	reply, err := s.Classify(t.Context(), request(nil, wire.Packed(test)))
	check(t, err)
	packed := reply.GetPacked()
	stream, err := s.ClassifyStream(t.Context())
	check(t, err)

	right := 0
	for i, want := range batch.GetPredictions() {
		check(t, stream.Send(request(rows[i:i+1], nil)))
		streamed, err := stream.Recv()
		check(t, err)
		unpacked := &svmtreev1.Prediction{
			Label: packed.GetClasses()[packed.GetClassIndices()[i]], Membership: packed.GetMemberships()[i],
			OutOfRange: packed.GetOutOfRange()[i], Uncertain: packed.GetUncertain()[i],
			RunnersUp: packed.GetDetails()[i].GetRunnersUp(), Trace: packed.GetDetails()[i].GetTrace(),
		}
		got := []*svmtreev1.Prediction{streamed.GetPredictions()[0], unpacked}
		if diff := cmp.Diff([]*svmtreev1.Prediction{want, want}, got, protocmp.Transform()); diff != "" {
			t.Fatalf("row %d, streamed and packed: %s", i+1, diff)
		}
		checkDetails(t, want)
		if want.GetLabel() == test.Labels[i] {
			right++
		}
	}
	if accuracy := float64(right) / float64(test.Rows); accuracy < 0.85 || batch.GetVersion() != 1 {
		t.Errorf("version %d scored %.3f", batch.GetVersion(), accuracy)
	}
	check(t, stream.CloseSend())
	if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
		t.Errorf("the stream ended with %v", err)
	}
}

func checkDetails(t *testing.T, p *svmtreev1.Prediction) {
	t.Helper()
	sum := p.GetMembership()
	for _, candidate := range p.GetRunnersUp() {
		sum += candidate.GetMembership()
	}
	root := p.GetTrace()[0]
	if math.Abs(sum-1) > 1e-9 || root.Node == nil || root.GetNode() != 0 || p.GetUncertain() != (p.GetMembership() < 0.9) {
		t.Errorf("want memberships that sum to 1, a trace from the root, and uncertainty under 0.9; got %v", p)
	}
}

func TestRoutingOptionsReachTheTree(t *testing.T) {
	s, test := startVehicle(t)
	unsure := func(routing svmtreev1.Routing, band *float64) int {
		reply, err := s.Classify(t.Context(), &svmtreev1.ClassifyRequest{Model: "vehicle", Packed: wire.Packed(test), Routing: routing, Band: band})
		check(t, err)
		return len(slices.DeleteFunc(reply.GetPacked().GetMemberships(), func(m float64) bool { return m == 1 }))
	}
	hard, narrow, usual := unsure(svmtreev1.Routing_ROUTING_HARD, nil), unsure(0, new(0.2)), unsure(0, nil)
	if hard != 0 || narrow == 0 || narrow >= usual {
		t.Errorf("rows with a membership under 1: hard %d, narrow band %d, usual band %d", hard, narrow, usual)
	}
}

func TestNamedColumnsAndFarRows(t *testing.T) {
	s := servertest.Start(t, servertest.Config(t))
	_, err := s.Train(t.Context(), toyRequest(row("c", 0, 9), row("c", 1, 8)))
	check(t, err)
	reply, err := s.Classify(t.Context(), &svmtreev1.ClassifyRequest{
		Model: "toy", FeatureNames: []string{"y", "x"}, Rows: []*svmtreev1.Row{row("", 9, 0), row("", 9000, 0)},
	})
	check(t, err)
	near, far := reply.GetPredictions()[0], reply.GetPredictions()[1]
	if near.GetLabel() != "c" || near.GetUncertain() || !far.GetOutOfRange() || !far.GetUncertain() {
		t.Errorf("got %v", reply)
	}
}

func TestBaselineTraceNamesItsClasses(t *testing.T) {
	s := servertest.Start(t, servertest.Config(t))
	for structure, want := range map[string][]string{"one-vs-one": {"a|b", "a|c", "b|c"}, "one-vs-rest": {"a|", "b|", "c|"}} {
		request := toyRequest(row("c", 0, 9), row("c", 1, 8))
		request.Options.Structure = structure
		_, err := s.Train(t.Context(), request)
		check(t, err)
		reply, err := s.Classify(t.Context(), &svmtreev1.ClassifyRequest{Model: "toy", Rows: request.Rows[:1], Trace: true})
		check(t, err)
		var got []string
		for _, step := range reply.GetPredictions()[0].GetTrace() {
			if step.Node == nil {
				got = append(got, step.GetLeftLabel()+"|"+step.GetRightLabel())
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s: traced %v, want %v", structure, got, want)
		}
	}
}

func TestEvaluateScoresAStream(t *testing.T) {
	s, test := startVehicle(t)
	rows := servertest.Rows(test)
	evaluation, err := evaluate(t, s,
		&svmtreev1.ClassifyRequest{Model: "vehicle"}, &svmtreev1.ClassifyRequest{Rows: rows[:100]}, &svmtreev1.ClassifyRequest{Rows: rows[100:]})
	check(t, err)
	if int(evaluation.GetRows()) != test.Rows || evaluation.GetAccuracy() < 0.85 {
		t.Errorf("scored %v on %d rows", evaluation.GetAccuracy(), evaluation.GetRows())
	}
	if live := s.Sum("svmtree_rows_total") + s.Sum("svmtree_node_visits_total"); live != 0 {
		t.Errorf("evaluating counted as live traffic: %v", live)
	}

	rows[102].Features[0] = math.Inf(1)
	_, err = evaluate(t, s, &svmtreev1.ClassifyRequest{Model: "vehicle", Rows: rows[:100]}, &svmtreev1.ClassifyRequest{Rows: rows[100:]})
	wantStatus(t, err, codes.InvalidArgument, "row 103,")
	_, err = evaluate(t, s)
	wantStatus(t, err, codes.InvalidArgument, "no rows")
}
