package model_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
)

// The fixtures have format version 1 and were trained on 48 made-up fruit. Every
// later version must open them and answer the same, so never write them again.
func TestFixturesGiveFixedAnswers(t *testing.T) {
	rows := &table.Table{
		Columns: []table.Column{{Name: "grams"}, {Name: "length"}, {Name: "colour", Text: true, Categories: []string{"green", "red", "yellow"}}},
		Rows:    5,
		Values:  []float64{170, 7, 1, 120, 18, 2, 180, 11, 2, 70, 5, 1, 175, 8.5, 0},
	}
	for _, c := range []struct {
		file       string
		labels     []string
		membership []float64
		decisions  []float64 // of the last row
	}{
		{ // RBF, min-max scaling and runoff, which the last row reaches
			"tree.svmtree", []string{"apple", "banana", "pear", "plum", "pear"},
			[]float64{1, 1, 1, 1, 0.5228}, []float64{-0.1036, -1.5842, 1.2121, -0.0456},
		},
		{ // polynomial, standard scaling
			"one-vs-one.svmtree", []string{"apple", "banana", "pear", "plum", "apple"},
			[]float64{0.5, 0.5, 0.5, 0.5, 0.5}, []float64{0.9854, 0.2179, 4.4300, -1.3534, -0.1046, 1.2235},
		},
	} {
		m := must(model.Unmarshal(testdata(c.file)))
		labels, result := classify(t, m, rows)
		var decisions []float64
		for _, step := range result.Trace[rows.Rows-1] {
			decisions = append(decisions, step.Decision)
		}
		near := cmpopts.EquateApprox(0, 2e-4)
		if !slices.Equal(labels, c.labels) || !cmp.Equal(result.Membership, c.membership, near) || !cmp.Equal(decisions, c.decisions, near) {
			t.Errorf("%s gave %v with memberships %v and decision values %v", c.file, labels, result.Membership, decisions)
		}
		if training := m.Summary().GetTraining(); training.GetRows() != 48 || training.GetLabelColumn() != "fruit" || training.GetOptions().GetCost() != 4 {
			t.Errorf("%s was trained as %v", c.file, training)
		}
	}
}
