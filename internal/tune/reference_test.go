package tune

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/testenv"
)

// referenceAccuracy comes from an independent implementation with LIBSVM at each
// node: test accuracy under hard, membership and piecewise routing. A baseline has one figure.
var referenceAccuracy = map[string]map[string][]float64{
	"vehicle": {
		"hypersphere": {86.17, 85.82, 79.43}, "hypercuboid": {86.88, 87.59, 79.08},
		"distance": {86.17, 85.82, 79.43}, "cluster": {86.17, 85.82, 79.43},
		"one-vs-one": {84.40}, "one-vs-rest": {87.59},
	},
	"satimage": {
		"hypersphere": {90.85, 90.80, 87.30}, "hypercuboid": {91.10, 90.95, 87.45},
		"distance": {90.90, 90.80, 87.30}, "cluster": {90.45, 90.50, 87.40},
		"one-vs-one": {91.30}, "one-vs-rest": {90.85},
	},
	"letter": {
		"hypersphere": {96.10, 97.16, 89.12}, "hypercuboid": {96.04, 97.42, 89.92},
		"distance": {96.14, 97.52, 89.72}, "cluster": {96.74, 97.34, 87.70},
		"one-vs-one": {97.72}, "one-vs-rest": {97.70},
	},
	"shuttle": {
		"hypersphere": {99.91, 99.91, 99.89}, "hypercuboid": {99.91, 99.91, 99.88},
		"distance": {99.92, 99.92, 99.88}, "cluster": {99.91, 99.91, 99.88},
		"one-vs-one": {99.92}, "one-vs-rest": {99.90},
	},
}

func TestReferenceAccuracy(t *testing.T) {
	rules := []routing.Rule{routing.Hard, routing.Membership, routing.Piecewise}
	eachSet(t, func(t *testing.T, set data.Set, trainRows, testRows *table.Table) {
		const rounding = 0.005
		slack := max(0.15, 200/float64(testRows.Rows)) + rounding
		for structure, figures := range referenceAccuracy[set.Name] {
			m := fit(t, trainRows, reference(set, structure))
			for i, want := range figures {
				if got := agreement(predict(t, m, testRows, rules[i]), testRows.Labels); math.Abs(got-want) > slack {
					t.Errorf("%s, figure %d: accuracy %.2f, want %.2f", structure, i+1, got, want)
				}
			}
		}
	})
}

func TestDefaultStructure(t *testing.T) {
	least := map[string]float64{"vehicle": 85.0, "satimage": 90.9, "letter": 97.2, "shuttle": 99.9}
	eachSet(t, func(t *testing.T, set data.Set, trainRows, testRows *table.Table) {
		m := fit(t, trainRows, reference(set, ""))
		if got := accuracy(t, m, testRows); got < least[set.Name] {
			t.Errorf("accuracy %.2f, want at least %.2f", got, least[set.Name])
		}
		result, err := routing.New(m).Classify(t.Context(), testRows, routing.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if nodes := float64(result.Machines) / float64(testRows.Rows); nodes > 6 {
			t.Errorf("%.2f nodes a row, want at most 6", nodes)
		}
		if summary := m.Summary(); summary.UniqueSupportVectors >= summary.TotalSupportVectors {
			t.Errorf("%d vectors are stored for %d uses: none is shared", summary.UniqueSupportVectors, summary.TotalSupportVectors)
		}
	})
}

func TestAccuracyWithNoOptions(t *testing.T) {
	skipIfShort(t)
	least := map[string]float64{"vehicle": 82.0, "satimage": 90.7, "letter": 97.0, "shuttle": 99.85}
	eachSet(t, func(t *testing.T, set data.Set, trainRows, testRows *table.Table) {
		if got := accuracy(t, fit(t, trainRows, nil), testRows); got < least[set.Name] {
			t.Errorf("accuracy %.2f, want at least %.2f", got, least[set.Name])
		}
	})
}

func TestOneVsOneGivesTheLabelsOfLIBSVM(t *testing.T) {
	svmTrain, svmPredict := testenv.Program(t, "svm-train"), testenv.Program(t, "svm-predict")
	eachSet(t, func(t *testing.T, set data.Set, trainRows, testRows *table.Table) {
		if set == data.Letter {
			// LIBSVM needs many seconds for all of it.
			trainRows, testRows = firstRows(trainRows, 2000), firstRows(testRows, 2000)
		}
		m, dir := fit(t, trainRows, reference(set, "one-vs-one")), t.TempDir()
		// LIBSVM breaks ties by the order in which labels first appear, and scikit-learn sorts them first.
		writeLIBSVM(t, filepath.Join(dir, "train"), m, sortedByLabel(trainRows))
		writeLIBSVM(t, filepath.Join(dir, "test"), m, testRows)
		run(t, dir, svmTrain, "-q", "-c", fmt.Sprint(set.Cost), "-g", fmt.Sprint(set.Gamma), "train", "model")
		run(t, dir, svmPredict, "-q", "test", "model", "labels")

		if same := agreement(predict(t, m, testRows, routing.Membership), readLabels(t, filepath.Join(dir, "labels"), m)); same < 99.8 {
			t.Errorf("%.2f%% of the labels are LIBSVM's, want 99.8%%", same)
		}
	})
}

func writeLIBSVM(t *testing.T, path string, m *model.Model, rows *table.Table) {
	t.Helper()
	x, err := m.Schema.Transform(rows)
	if err != nil {
		t.Fatal(err)
	}
	var text []byte
	for row, label := range rows.Labels {
		text = fmt.Append(text, slices.Index(m.Classes, label))
		for feature, value := range x.Row(row) {
			text = fmt.Appendf(text, " %d:%v", feature+1, value)
		}
		text = append(text, '\n')
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
}

func readLabels(t *testing.T, path string, m *model.Model) (labels []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for field := range strings.FieldsSeq(string(text)) {
		class, err := strconv.Atoi(field)
		if err != nil {
			t.Fatal(err)
		}
		labels = append(labels, m.Classes[class])
	}
	return labels
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}
