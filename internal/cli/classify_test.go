package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/wire"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// parity labels x even or odd. It takes an x over 1000 to be out of range,
// refuses a negative one, and sheds the first few calls if told to.
type parity struct {
	oneModel
	shed atomic.Int32
}

func (p *parity) Classify(_ context.Context, request *svmtreev1.ClassifyRequest) (*svmtreev1.ClassifyResponse, error) {
	if p.shed.Add(-1) >= 0 {
		return nil, status.Error(codes.Unavailable, "overloaded")
	}
	if request.GetModel() != "m@7" {
		return nil, status.Errorf(codes.NotFound, "%s is not a pinned version", request.GetModel())
	}
	table, err := wire.Table(nil, request.GetPacked(), nil)
	if err != nil {
		return nil, err
	}
	answers := &svmtreev1.PackedPredictions{}
	for i, x := range table.Values {
		if x < 0 {
			return nil, wire.Status(problem.Invalid.Errorf("%v, %v: negative", problem.Row(i), problem.Column{Name: "row 1"})).Err()
		}
		answers.ClassIndices, answers.Memberships = append(answers.ClassIndices, int32(x)%2), append(answers.Memberships, 1)
		answers.OutOfRange, answers.Uncertain = append(answers.OutOfRange, x > 1000), append(answers.Uncertain, x > 1000)
	}
	return &svmtreev1.ClassifyResponse{Packed: answers}, nil
}

func TestAnswersKeepTheFilesOrderThroughRetries(t *testing.T) {
	server := &parity{}
	server.shed.Store(2)
	rows, want := "id,x\n", "label,membership,id\n"
	for x := range 1003 {
		rows += fmt.Sprintf("r%d,%d\n", x, x)
		want += fmt.Sprintf("%s,1,r%[2]d\n", []string{"even", "odd"}[x%2], x)
	}
	got := runAt(serve(t, server), "classify", "m@stable", fileWith(t, "rows.csv", rows), "--keep", "id", "--batch-rows", "7")
	got.expect(t, 0, "2 of 1,003 rows")
	got.expect(t, 0, "rows.csv line 1003")
	if diff := cmp.Diff(want, got.stdout); diff != "" {
		t.Error(diff)
	}
}

func TestServersRowErrorNamesTheFilesLine(t *testing.T) {
	rows := fileWith(t, "rows.csv", "x\n1\n2\n3\n4\n\n\n-5\n6\n")
	got := runAt(serve(t, &parity{}), "classify", "m", rows, "--batch-rows", "3")
	got.expect(t, exitFailure, `rows.csv line 8, column "row 1": negative (the output stops after 6 rows)`)
}

func TestMessagesStaySmallForWideRows(t *testing.T) {
	const width, rows = 4000, 100
	line := strings.Repeat("1,", width) + "a\n"
	address := serve(t, rowCounter{}, grpc.MaxRecvMsgSize(2*messageBytes))
	got := runAt(address, "datasets", "upload", fileWith(t, "wide.csv", strings.Repeat(line, rows)))
	if got.stdout != fmt.Sprintln(rows) {
		t.Errorf("got %+v", got)
	}
}

// rowCounter names a dataset by its number of rows.
type rowCounter struct{ oneModel }

func (rowCounter) UploadDataset(stream svmtreev1.SVMTreeService_UploadDatasetServer) error {
	for rows := 0; ; {
		part, err := stream.Recv()
		if err != nil {
			return stream.SendAndClose(&svmtreev1.Dataset{Id: fmt.Sprint(rows)})
		}
		rows += len(part.GetPacked().GetLabels())
	}
}

var (
	awkwardClasses = []string{"-1", "=SUM(A1)", "a,\"b\"\n\x1b\u009b"}
	fullShape      = answerShape{topK: 3, trace: true, uncertain: true, kept: []string{"label"}}
	awkwardKept    = [][]string{{"@id", "-2.5"}}
	awkwardAnswers = &svmtreev1.PackedPredictions{
		ClassIndices: []int32{0, 2},
		Memberships:  []float64{2.0 / 3, 1},
		Uncertain:    []bool{true, false},
		OutOfRange:   []bool{false, false},
		Details: []*svmtreev1.RowDetail{{
			RunnersUp: []*svmtreev1.Candidate{{Label: "=SUM(A1)", Membership: 0.25}},
			Trace: []*svmtreev1.Step{
				{Node: proto.Int32(0), DecisionValue: 0.5, Left: 0.75, Right: 0.25},
				{LeftLabel: "-1", DecisionValue: -2, Right: 1},
			},
		}, {}},
	}
)

func formatAwkward(format answerFormat) string {
	return string(format.appendEnd(format.appendRows(format.appendStart(nil), awkwardAnswers, awkwardKept), tally{rows: 2, uncertain: 1}))
}

func TestCSVKeepsTextAsTextOnOneLine(t *testing.T) {
	want := `label,membership,uncertain,out_of_range,label_2,membership_2,label_3,membership_3,trace,input_label,out_of_range_cause
-1,0.666667,true,false,'=SUM(A1),0.25,,,node 0: f=0.5 left=0.75 right=0.25 | -1 vs rest: f=-2 left=0 right=1,'@id,
"a,""b""\n\x1b\u009b",1,false,false,,,,,,-2.5,
`
	if diff := cmp.Diff(want, formatAwkward(newCSVAnswers(awkwardClasses, fullShape))); diff != "" {
		t.Error(diff)
	}
}

func TestMembershipsPrintAsStrconvDoes(t *testing.T) {
	values := []float64{0, 1e-9, 0.0999999, 0.1, 0.5, 0.999999, 0.9999996, 1}
	for i := range 10007 {
		values = append(values, float64(i)/10007)
	}
	for _, value := range values {
		if got, want := string(appendShare(nil, value)), strconv.FormatFloat(value, 'g', membershipDigits, 64); got != want {
			t.Fatalf("%v prints as %s, want %s", value, got, want)
		}
	}
}

func TestJSONIsOneObjectWithExactValues(t *testing.T) {
	model, _ := oneModel{}.GetModel(t.Context(), nil)
	model.Summary.Classes = awkwardClasses
	want := `{"model":"m","version":7,"predictions":[
{"label":"-1","membership":0.6666666666666666,"uncertain":true,"out_of_range":false,"runners_up":[{"label":"=SUM(A1)","membership":0.25}],` +
		`"trace":[{"node":0,"decision_value":0.5,"left":0.75,"right":0.25},{"node":null,"left_label":"-1","decision_value":-2,"left":0,"right":1}],"keep":{"label":"@id"}},
{"label":"a,\"b\"\n\u001b\u009b","membership":1,"uncertain":false,"out_of_range":false,"runners_up":[],"trace":[],"keep":{"label":"-2.5"}}
],"rows":2,"uncertain_rows":1,"out_of_range_rows":0}
`
	got := formatAwkward(newJSONAnswers(model, fullShape))
	if diff := cmp.Diff(want, got); diff != "" || !json.Valid([]byte(got)) {
		t.Errorf("valid: %v\n%s", json.Valid([]byte(got)), diff)
	}
}

func BenchmarkCSVAnswers(b *testing.B) {
	answers := &svmtreev1.PackedPredictions{}
	for row := range maxBatchRows {
		answers.ClassIndices = append(answers.ClassIndices, int32(row%3))
		answers.Memberships = append(answers.Memberships, min(1, 0.5+float64(row%7)/7))
	}
	format := newCSVAnswers(awkwardClasses, answerShape{topK: 1})
	var out []byte
	b.ReportAllocs()
	for b.Loop() {
		out = format.appendRows(out[:0], answers, nil)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*maxBatchRows), "ns/row")
}

func TestProbabilitiesReasonsAndCausesInBothFormats(t *testing.T) {
	classes, shape := []string{"no", `y,"es"`}, answerShape{topK: 1, uncertain: true, probabilities: true, reasons: 2}
	answers := &svmtreev1.PackedPredictions{
		ClassIndices: []int32{0, 1}, Memberships: []float64{1, 0.5}, Probabilities: []float64{0.99, 0.01, 0.25, 0.75},
		Uncertain: []bool{false, true}, OutOfRange: []bool{false, true},
		OutOfRangeCauses: []*svmtreev1.Cause{{Column: "@kg", Reason: "missing"}}, OutOfRangeCauseIndices: []int32{0},
		Details: []*svmtreev1.RowDetail{
			{Reasons: []*svmtreev1.Reason{{Column: "=1+1", Push: 0.5}, {Column: "age", Push: -0.25}}},
			{Reasons: []*svmtreev1.Reason{{Column: "note", Word: "late", Push: 2}}},
		},
	}
	for format, want := range map[answerFormat]string{
		newCSVAnswers(classes, shape): `label,membership,uncertain,out_of_range,p_no,"p_y,""es""",reason_1,reason_2,out_of_range_cause
no,1,false,false,0.99,0.01,'=1+1 (+0.50),age (-0.25),
"y,""es""",0.5,true,true,0.25,0.75,note: late (+2.00),,'@kg: missing
`,
		newJSONAnswers(&svmtreev1.Model{Summary: &modelv1.Summary{Classes: classes}}, shape): `{"model":"","version":0,"predictions":[
{"label":"no","membership":1,"uncertain":false,"out_of_range":false,"probabilities":{"no":0.99,"y,\"es\"":0.01},` +
			`"reasons":[{"column":"=1+1","push":0.5},{"column":"age","push":-0.25}]},
{"label":"y,\"es\"","membership":0.5,"uncertain":true,"out_of_range":true,"out_of_range_cause":{"column":"@kg","reason":"missing"},` +
			`"probabilities":{"no":0.25,"y,\"es\"":0.75},"reasons":[{"column":"note","word":"late","push":2}]}`,
	} {
		if diff := cmp.Diff(want, string(format.appendRows(format.appendStart(nil), answers, nil))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOptionsThatAServerWouldIgnoreAreRefused(t *testing.T) {
	address, rows := serve(t, &parity{}), fileWith(t, "rows.csv", "x\n1\n")
	runAt(address, "classify", "m", rows, "--probabilities").expect(t, exitFailure, "--calibrate")
	runAt(address, "classify", "m", rows, "--threshold", "odd=0.2").expect(t, exitFailure, "--calibrate")
	runAt(address, "classify", "m", rows, "--explain", "1").expect(t, exitFailure, "too old")
	for _, bad := range []string{"odd", "=0.2", "odd=20", "odd=NaN"} {
		runAt(address, "classify", "m", rows, "--threshold", bad).expect(t, exitUsage, "--threshold")
	}
}
