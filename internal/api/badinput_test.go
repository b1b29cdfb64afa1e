package api_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/svmtree/svmtree/internal/server/servertest"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// privateValue stands in a bad row, and must reach no error and no log.
const privateValue = 7654321.25

func TestBadTrainInput(t *testing.T) {
	s := servertest.Start(t, servertest.Config(t))
	type request = svmtreev1.TrainRequest
	add := func(bad *svmtreev1.Row) func(*request) { return func(r *request) { r.Rows = append(r.Rows, bad) } }
	for name, c := range map[string]struct {
		spoil    func(*request)
		mentions []string
	}{
		"Inf":       {add(row("a", privateValue, math.Inf(1))), []string{"row 5", `"y"`}},
		"infinity":  {add(row("a", math.Inf(1), privateValue)), []string{"row 5", `"x"`}},
		"width":     {add(row("a", privateValue)), []string{"row 5", "1 feature"}},
		"no label":  {add(row("", privateValue, 1)), []string{"row 5", "label"}},
		"no rows":   {func(r *request) { r.Rows = nil }, []string{"no rows"}},
		"one class": {func(r *request) { r.Rows = r.Rows[:2] }, []string{"one class"}},
		"cost":      {func(r *request) { r.Options.Cost = new(0.0) }, []string{"cost"}},
		"gamma":     {func(r *request) { r.Options.Gamma = new(math.NaN()) }, []string{"gamma"}},
		"name":      {func(r *request) { r.Model = "../toy" }, []string{"model name"}},
		"overflow": {func(r *request) {
			r.Rows = append(r.Rows, row("a", privateValue, privateValue))
			r.Options.Kernel, r.Options.Degree, r.Options.Scale = modelv1.Kernel_KERNEL_POLY, new(int32(9)), modelv1.Scale_SCALE_NONE
		}, []string{"overflows", "row 5"}},
		"tree misses a class": {func(r *request) {
			r.Rows, r.Options.Structure = append(r.Rows, row("c", 0, 9)), "(a,b)"
		}, []string{"structure", `"c"`}},
		"tree repeats a class": {func(r *request) { r.Options.Structure = "((a,b),a)" }, []string{"structure", `"a"`}},
	} {
		t.Run(name, func(t *testing.T) {
			request := toyRequest()
			c.spoil(request)
			_, err := s.Train(t.Context(), request)
			wantStatus(t, err, codes.InvalidArgument, c.mentions...)
			wantPrivate(t, s, err)
		})
	}
	wantModels(t, s, 0)
	job, err := s.Train(t.Context(), toyRequest())
	if err != nil || job.GetVersion() != 1 {
		t.Errorf("after the bad requests, a good one gave %v, %v", job, err)
	}
}

func wantPrivate(t *testing.T, s *servertest.Server, err error) {
	t.Helper()
	if said := fmt.Sprint(err) + s.LogText(); strings.Contains(said, "654321") {
		t.Errorf("a feature value got out: %s", said)
	}
}

func TestBadClassifyInput(t *testing.T) {
	s := servertest.Start(t, servertest.Config(t))
	_, err := s.Train(t.Context(), toyRequest())
	check(t, err)
	type request = svmtreev1.ClassifyRequest
	add := func(bad *svmtreev1.Row) func(*request) { return func(r *request) { r.Rows = append(r.Rows, bad) } }
	for name, c := range map[string]struct {
		spoil   func(*request)
		code    codes.Code
		mention string
	}{
		"Inf":            {add(row("", privateValue, math.Inf(1))), codes.InvalidArgument, `row 2, column "y"`},
		"infinity":       {add(row("", math.Inf(-1), privateValue)), codes.InvalidArgument, `row 2, column "x"`},
		"ragged":         {add(row("", privateValue)), codes.InvalidArgument, "row 2 has 1"},
		"width":          {func(r *request) { r.Rows[0] = row("", 1, 2, privateValue) }, codes.InvalidArgument, "needs 2"},
		"no rows":        {func(r *request) { r.Rows = nil }, codes.InvalidArgument, "no rows"},
		"both forms":     {func(r *request) { r.Packed = &svmtreev1.PackedRows{} }, codes.InvalidArgument, "not both"},
		"missing column": {func(r *request) { r.FeatureNames = []string{"x", "z"} }, codes.InvalidArgument, `"y"`},
		"band":           {func(r *request) { r.Band = new(0.0) }, codes.InvalidArgument, "band"},
		"NaN band":       {func(r *request) { r.Band = new(math.NaN()) }, codes.InvalidArgument, "band"},
		"top k":          {func(r *request) { r.TopK = -1 }, codes.InvalidArgument, "top_k"},
		"min membership": {func(r *request) { r.MinMembership = 90 }, codes.InvalidArgument, "min_membership"},
		"routing":        {func(r *request) { r.Routing = 9 }, codes.InvalidArgument, "routing"},
		"no name":        {func(r *request) { r.Model = "" }, codes.InvalidArgument, "model name"},
		"bad version":    {func(r *request) { r.Model = "toy@0" }, codes.InvalidArgument, "toy@0"},
		"unknown model":  {func(r *request) { r.Model = "nobody" }, codes.NotFound, `"nobody"`},
		"no version":     {func(r *request) { r.Model = "toy@7" }, codes.NotFound, "version 7"},
		"no alias":       {func(r *request) { r.Model = "toy@canary" }, codes.NotFound, `"canary"`},
	} {
		t.Run(name, func(t *testing.T) {
			request := &request{Model: "toy", Rows: []*svmtreev1.Row{row("", 1, 1)}}
			c.spoil(request)
			_, err := s.Classify(t.Context(), request)
			wantStatus(t, err, c.code, c.mention)
			wantPrivate(t, s, err)
		})
	}
	if s.Sum("svmtree_rows_total") != 0 || strings.Contains(s.Metrics(), "nobody") {
		t.Error("refused calls left a mark on the models' metrics")
	}
}

func TestBadUploadLeavesNothing(t *testing.T) {
	s, rows := servertest.Start(t, servertest.Config(t)), toyRequest().Rows
	type part = svmtreev1.UploadDatasetRequest
	_, err := upload(t, s, &part{Rows: rows}, &part{Rows: []*svmtreev1.Row{row("a", 1, 1), row("a", 1)}})
	wantStatus(t, err, codes.InvalidArgument, "row 6 ")
	_, err = upload(t, s)
	wantStatus(t, err, codes.InvalidArgument, "no rows")
	page, err := s.ListDatasets(t.Context(), &svmtreev1.ListDatasetsRequest{})
	if err != nil || len(page.GetDatasets()) != 0 {
		t.Errorf("the datasets are %v, %v", page, err)
	}
}

func TestBadModelFiles(t *testing.T) {
	s, _ := startVehicle(t)
	file := exportModel(t.Context(), t, s, "vehicle")
	changed := func(at int) []byte {
		file := bytes.Clone(file)
		file[at] += 2
		return file
	}
	const formatVersionAt = 10
	for mention, bad := range map[string][]byte{
		"empty": nil, "truncated": file[:len(file)/2], "corrupt": changed(len(file) / 2), "newer": changed(formatVersionAt),
	} {
		_, err := importModel(t, s, "copy", bad)
		wantStatus(t, err, codes.InvalidArgument, mention)
	}
	_, err := importModel(t, s, "a/b", file)
	wantStatus(t, err, codes.InvalidArgument, "model name")
	wantModels(t, s, 1)
}

func TestAwkwardDataSimplyWorks(t *testing.T) {
	s := servertest.Start(t, servertest.Config(t))
	var manyClasses []*svmtreev1.Row
	for class := range 200 {
		for _, jitter := range []float64{0, 0.1} {
			manyClasses = append(manyClasses, row(fmt.Sprint("class", class), float64(class%20)+jitter, float64(class/20)))
		}
	}
	const epoch = 1.7e9
	for name, c := range map[string]struct {
		rows  []*svmtreev1.Row
		gamma float64
		wrong int // rows that no model could get right
	}{
		"two classes":     {toyRequest().Rows, 1, 0},
		"class of one":    {toyRequest(row("c", 0, 9)).Rows, 1, 0},
		"constant column": {[]*svmtreev1.Row{row("a", 5, 0), row("a", 5, 1), row("b", 5, 8), row("b", 5, 9)}, 1, 0},
		"identical rows":  {toyRequest(row("a", 4, 4), row("b", 4, 4)).Rows, 1, 1},
		"timestamps":      {[]*svmtreev1.Row{row("a", epoch, 1), row("a", epoch+1, 2), row("b", epoch+8, 1), row("b", epoch+9, 2)}, 1, 0},
		"200 classes":     {manyClasses, 200, 0},
	} {
		t.Run(name, func(t *testing.T) {
			request := toyRequest()
			request.Rows, request.Options.Gamma, request.Replace = c.rows, &c.gamma, true
			_, err := s.Train(t.Context(), request)
			check(t, err)
			reply, err := s.Classify(t.Context(), &svmtreev1.ClassifyRequest{Model: "toy", Rows: c.rows})
			check(t, err)
			wrong := 0
			for i, row := range c.rows {
				if reply.GetPredictions()[i].GetLabel() != row.GetLabel() {
					wrong++
				}
			}
			if wrong != c.wrong {
				t.Errorf("%d of its own rows are wrong, want %d", wrong, c.wrong)
			}
		})
	}
}
