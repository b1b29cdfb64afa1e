package libsvm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/libsvm"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// Both answer 0 for a large first feature, 1 for a large second, and otherwise 2.
const (
	numberedOneVsRest = "solver_type L2R_LR\nnr_class 3\nlabel 0 1 2\nnr_feature 2\nbias 1\nw\n1 0 0\n0 1 0\n0 0 1\n"
	numberedOneVsOne  = "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho 0 1 1\nlabel 0 1 2\nnr_sv 1 1 1\nSV\n" +
		"1 1 1:1\n-1 1 2:1\n-1 -1 2:0\n"
)

func TestNamesFollowTheirClassesAndFeatures(t *testing.T) {
	for _, file := range []string{numberedOneVsRest, numberedOneVsOne} {
		m := must(libsvm.Import([]byte(file), nil, table.Limits{}))
		must(0, libsvm.Names{Features: []string{"x", "y"}, Classes: []string{"wide", "tall", "small"}}.Apply(m))
		rows := rowsOf(2, 0, 2, 2, 0, 0, 0)
		rows.Columns[0].Name, rows.Columns[1].Name = "y", "x"
		if labels, _ := classify(t, m, rows); !slices.Equal(labels, []string{"wide", "tall", "small"}) {
			t.Errorf("%.8s: got %q", file, labels)
		}
	}
}

func TestNamesThatDoNotFitAreRefused(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for _, c := range []struct {
		file  string
		names libsvm.Names
		want  string
	}{
		{numberedOneVsOne, libsvm.Names{Features: abc, Classes: abc}, "3 names for the model's 2 features"},
		{numberedOneVsOne, libsvm.Names{Classes: abc[:2]}, "as many names"},
		{numberedOneVsOne, libsvm.Names{Classes: []string{"a", "b", " a"}}, "all different"},
		{strings.Replace(numberedOneVsOne, "label 0", "label 3", 1), libsvm.Names{Classes: abc}, "count from 0"},
	} {
		wantError(t, c.names.Apply(must(libsvm.Import([]byte(c.file), nil, table.Limits{}))), problem.Invalid, c.want)
	}
}
