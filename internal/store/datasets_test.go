package store

import (
	"errors"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

func mixedRows() *table.Table {
	return &table.Table{
		Columns:     []table.Column{{Name: "size"}, {Name: "colour", Text: true, Categories: []string{"red", "蓝"}}},
		Rows:        3,
		Values:      []float64{0.1, 0, math.NaN(), 1, 1.7e9, 0},
		Labels:      []string{"a", "b", "a"},
		Weights:     []float64{1, 2, 0.5},
		LabelColumn: "kind",
	}
}

// bulkRows is large enough that the next batch makes an upload flush.
func bulkRows() *table.Table {
	const width, rows = 1024, flushBytes / 4 / 1024
	return &table.Table{Columns: make([]table.Column, width), Rows: rows, Values: make([]float64, width*rows)}
}

func upload(t *testing.T, s *Store, options UploadOptions, batches ...*table.Table) string {
	t.Helper()
	u := s.NewUpload(options)
	defer u.Abort()
	for _, batch := range batches {
		check(t, u.Add(t.Context(), batch))
	}
	d, err := u.Commit(t.Context())
	check(t, err)
	return d.ID
}

func datasetIDs(t *testing.T, s *Store) (ids []string) {
	t.Helper()
	for page := (Page{Size: 2}); ; {
		datasets, next, err := s.ListDatasets(t.Context(), page)
		check(t, err)
		for _, d := range datasets {
			ids = append(ids, d.ID)
		}
		if page.Token = next; next == "" {
			return ids
		}
	}
}

func wantDataset(t *testing.T, s *Store, id string, want *table.Table) {
	t.Helper()
	got, err := s.ReadDataset(t.Context(), id)
	check(t, err)
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func datasetsComeBackAsSent(t *testing.T, location string) {
	s := open(t, location)
	sparse := &table.Table{
		Rows: 3, Labels: []string{"1", "2", "1"},
		Sparse: &table.Sparse{RowEnds: []uint32{2, 2, 3}, Indices: []uint32{0, 7, 3}, Values: []float64{1, 2, 3}},
	}
	for _, batch := range []*table.Table{mixedRows(), sparse} {
		want := &table.Table{}
		check(t, errors.Join(want.Append(batch), want.Append(batch)))
		wantDataset(t, s, upload(t, s, UploadOptions{}, batch, batch), want)
	}
	_, err := s.NewUpload(UploadOptions{}).Commit(t.Context())
	wantProblem(t, err, problem.Invalid, "no rows")
	wantProblem(t, s.NewUpload(UploadOptions{MaxBytes: 1024}).Add(t.Context(), bulkRows()), problem.Limit, "1.0 KiB")
}

func TestUploadRefusesRowsOfAnotherShape(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "s.db"))
	for want, spoil := range map[string]func(*table.Table){
		"row 7 has 1 features, but earlier rows have 2": func(t *table.Table) { t.Columns, t.Values = t.Columns[:1], t.Values[:3] },
		"row 7: either every row has a label":           func(t *table.Table) { t.Labels = nil },
		`row 7: column 1 is now named "mass"`:           func(t *table.Table) { t.Columns[0].Name = "mass" },
		"mixes numbers and text":                        func(t *table.Table) { t.Columns[1] = table.Column{} },
	} {
		u, odd := s.NewUpload(UploadOptions{}), mixedRows()
		spoil(odd)
		check(t, errors.Join(u.Add(t.Context(), mixedRows()), u.Add(t.Context(), mixedRows())))
		wantProblem(t, u.Add(t.Context(), odd), problem.Invalid, want)
	}
}

func unfinishedUploadsVanish(t *testing.T, location string) {
	skipBulk(t)
	s, ctx := open(t, location), t.Context()
	aborted, abandoned := s.NewUpload(UploadOptions{Keep: true}), s.NewUpload(UploadOptions{Keep: true})
	for _, u := range []*Upload{aborted, abandoned, aborted, abandoned} {
		check(t, u.Add(ctx, bulkRows()))
	}
	if ids := datasetIDs(t, s); len(ids) > 0 {
		t.Errorf("unfinished uploads are listed: %v", ids)
	}
	_, err := s.ReadDataset(ctx, abandoned.id)
	wantProblem(t, err, problem.NotFound, "no dataset")

	aborted.Abort()
	check(t, s.CleanUp(ctx, time.Hour))
	wantRows(t, s, "chunks", abandoned.chunks)
	execute(t, s, `UPDATE datasets SET expires_at = 1`)
	check(t, s.CleanUp(ctx, time.Hour))
	wantRows(t, s, "chunks", 0)
	wantRows(t, s, "datasets", 0)
	_, err = abandoned.Commit(ctx)
	wantProblem(t, err, problem.Conflict, "start it again")
}

func datasetsPageAndExpire(t *testing.T, location string) {
	s, ctx := open(t, location), t.Context()
	var ids []string
	for _, keep := range []bool{true, false, true, false, false} {
		ids = slices.Insert(ids, 0, upload(t, s, UploadOptions{Keep: keep}, mixedRows()))
	}
	if got := datasetIDs(t, s); !slices.Equal(got, ids) {
		t.Errorf("listed %v, want %v", got, ids)
	}
	check(t, s.DeleteDataset(ctx, ids[2]))
	wantProblem(t, s.DeleteDataset(ctx, ids[2]), problem.NotFound, "no dataset")
	wantProblem(t, s.DeleteDataset(ctx, "\x00"), problem.NotFound, "no dataset")
	execute(t, s, `UPDATE datasets SET expires_at = 1 WHERE expires_at IS NOT NULL`)
	check(t, s.CleanUp(ctx, time.Hour))
	if got := datasetIDs(t, s); !slices.Equal(got, ids[4:]) {
		t.Errorf("after expiry %v are left, want %v", got, ids[4:])
	}
	wantRows(t, s, "chunks", 1)
	_, _, err := s.ListDatasets(ctx, Page{Size: -1})
	wantProblem(t, err, problem.Invalid, "page_size")
}
