package libsvm_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/svmtree/svmtree/internal/libsvm"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// threeClasses has one support vector for each class, at a corner of the square
// to which threeRanges scales features 1 and 3.
const (
	threeClasses = `svm_type c_svc
kernel_type rbf
gamma 0.5
nr_class 3
total_sv 3
rho 0 0 0
label 2 10 -1
probA -1 -2 -3
probB 0 0 0
nr_sv 1 1 1
SV
1 1 1:1 3:1
-1 1 1:-1 3:1
-1 -1 1:-1 3:-1
`
	threeRanges = "x\n-1 1\n1 0 10\n3 100 300\n"
)

var smallLimits = table.Limits{Features: 1000, Classes: 100, Bytes: 1 << 20}

func importText(file, ranges string) (*model.Model, error) {
	return libsvm.Import([]byte(file), []byte(ranges), smallLimits)
}

func TestImportOfAModelFile(t *testing.T) {
	file := must(must(importText(threeClasses, "")).Marshal())
	packed := gzipped(file)
	if !slices.Equal(must(must(libsvm.Import(packed, nil, table.Limits{})).Marshal()), file) {
		t.Error("the gzipped file gave another model")
	}
	for _, c := range []struct {
		file, ranges []byte
		limits       table.Limits
		kind         problem.Kind
		want         string
	}{
		{file, []byte("x\n-1 1\n"), table.Limits{}, problem.Invalid, "a range file goes only with a LIBSVM model"},
		{file[:3], nil, table.Limits{}, problem.Invalid, "the model file is truncated"},
		{packed[:len(packed)-5], nil, table.Limits{}, problem.Invalid, "the gzipped model file is truncated or corrupt"},
		{[]byte("a,b\n1,2\n"), nil, table.Limits{}, problem.Invalid, "neither an svmtree model file nor a LIBSVM or LIBLINEAR model"},
		{file, nil, table.Limits{Classes: 2}, problem.Limit, "3 classes, over the limit of 2"},
		{file, nil, table.Limits{Features: 2}, problem.Limit, "features, over the limit of 2"},
		{file, nil, table.Limits{Bytes: 100}, problem.Limit, "over the size limit of 100 B"},
		{gzipped(slices.Concat(file, make([]byte, 1<<20))), nil, table.Limits{Bytes: 1 << 16}, problem.Limit, "over the size limit of 64 KiB"},
	} {
		_, err := libsvm.Import(c.file, c.ranges, c.limits)
		wantError(t, err, c.kind, c.want)
	}
}

func TestLIBSVMModelTakesRawRows(t *testing.T) {
	m := must(importText(threeClasses, threeRanges))
	// Feature 2 has no range, so svm-scale would drop it.
	got, result := classify(t, m, rowsOf(3, 9, 1e6, 290, 1, 0, 280, 0, 7, 110, 9, 0, 2900))
	if !slices.Equal(m.Classes, []string{"-1", "10", "2"}) || !slices.Equal(got[:3], []string{"2", "10", "-1"}) {
		t.Errorf("the classes are %v and the answers %v", m.Classes, got)
	}
	if !slices.Equal(result.OutOfRange, []bool{false, false, false, true}) {
		t.Errorf("out of range: %v", result.OutOfRange)
	}
}

func TestLIBSVMModelWithoutItsRangesFlagsRawRows(t *testing.T) {
	_, result := classify(t, must(importText(threeClasses, "")), rowsOf(3, 0.8, 0.5, 0.9, 9, 0, 290))
	if !slices.Equal(result.OutOfRange, []bool{false, true}) {
		t.Errorf("out of range: %v", result.OutOfRange)
	}
}

func TestLIBSVMTies(t *testing.T) {
	// The origin is as far from each vector, so there f = -rho.
	for rho, want := range map[string]string{
		"rho 0 0 0":   "-1", // a pair's later class takes f = 0
		"rho -1 1 -1": "2",  // one vote each: the file's first label wins
	} {
		m := must(importText(strings.Replace(threeClasses, "rho 0 0 0", rho, 1), ""))
		if got, _ := classify(t, m, rowsOf(3, 0, 0, 0)); got[0] != want {
			t.Errorf("%s gave %s, want %s", rho, got[0], want)
		}
	}
}

func TestIndicesInNoSupportVectorCountInTheDistance(t *testing.T) {
	row := &table.Sparse{RowEnds: []uint32{5}, Indices: []uint32{0, 1, 2, 3, 900}, Values: []float64{0.5, 1, 0.25, 1, 1}}
	_, result := classify(t, must(importText(threeClasses, "")), &table.Table{Rows: 1, Sparse: row})
	const extra = 0.25 + 0.0625 + 1
	if got, want := result.Trace[0][0].Decision, math.Exp(-0.5*extra)-math.Exp(-0.5*(4+extra)); math.Abs(got-want) > 1e-5 {
		t.Errorf("f = %g, want %g", got, want)
	}
}

func TestLIBSVMFilesAsPeopleSaveThem(t *testing.T) {
	want := must(importText(threeClasses, threeRanges))
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, save := range map[string]func(string) string{
		"CRLF":             strings.NewReplacer("\n", " \r\n").Replace,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"tabs, blanks":     strings.NewReplacer(" ", "\t ", "\n", "\n\n ").Replace,
		"no last line end": strings.TrimSpace,
		"byte-order mark":  func(s string) string { return "\ufeff" + s },
		"UTF-16":           func(s string) string { return must(utf16.String(s)) },
		"gzip":             func(s string) string { return string(gzipped([]byte(s))) },
		"unsorted":         strings.NewReplacer("1:1 3:1", "3:1e0 1:+1", "1 0 10\n3 100 300", "3 100 300\n1 0 10").Replace,
		"a y section":      strings.NewReplacer("x\n", "y\n0 1\n-1 10\nx\n").Replace,
	} {
		got, err := importText(save(threeClasses), save(threeRanges))
		if err != nil || !slices.Equal(must(got.Marshal()), must(want.Marshal())) {
			t.Errorf("%s gave another model, or the error %v", name, err)
		}
	}
}

func TestLIBSVMErrors(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"c_svc", "epsilon_svr", `line 1: svm_type "epsilon_svr" cannot be imported`},
		{"c_svc", "one_class", `line 1: svm_type "one_class" cannot be imported`},
		{"rbf", "precomputed", `line 2: kernel_type "precomputed" cannot be imported`},
		{"rbf", "polynomial", "line 11: the header above has no degree line"},
		{"gamma 0.5", "gamma nan", "line 3: gamma is not a number"},
		{"gamma 0.5", "gamma 0,5", "line 3: gamma is not a number"},
		{"gamma 0.5", "gamma -1", "gamma -1 is out of range"},
		{"gamma 0.5", "gamma 0.5\ngamma 1", "line 4: gamma is repeated"},
		{"gamma 0.5", "gamma 0.5 1", "line 3: the line has more values"},
		{"gamma 0.5", "rho 0", "line 3: rho must come after nr_class"},
		{"nr_class 3", "nr_class 1", "line 4: nr_class is 1"},
		{"rho 0 0 0", "rho 0 0", "line 6: rho must have 3 values for 3 classes"},
		{"label 2 10", "label 2 +2", "line 7: a label is repeated"},
		{"nr_sv 1 1 1", "nr_sv 1 1 2", "nr_sv adds up to 4 but total_sv is 3"},
		{"nr_sv 1 1 1", "nr_sv 3 1 -1", "line 10: a value of nr_sv is negative"},
		{"SV\n", "", "line 11: expected a header line"},
		{"1 1 1:1 3:1", "1 1:1 3:1", "line 12: a coefficient is not a number"},
		{"1 1 1:1 3:1", "1 1 1 1:1 3:1", "line 12: expected index:value after the line's 2 coefficients"},
		{"1:1 3:1", "3:1 1:1 3:1", "line 12: index 3 occurs twice"},
		{"1:1 3:1", "-1:1", "line 12: a feature's index is negative"},
		{"3:-1\n", "3:inf\n", "line 14: a feature's value is not a number"},
		{"3:-1\n", "3:-1\n1 1\n", "line 15: there are more support vectors than the 3"},
		{"x\n", "", "range file, line 1: expected the line x"},
		{"x\n-1 1", "x\n1 1", "range file, line 2: the lower bound must be below"},
		{"3 100 300", "3 100", "range file, line 4: the line ends where the maximum should be"},
		{"3 100 300", "3 300 100", "range file, line 4: the minimum is above"},
		{"3 100 300", "1 100 300", "range file, line 4: index 1 occurs twice"},
		{"3 100 300\n", "", "the model uses feature 3, for which the range file has no range"},
	} {
		_, err := importText(strings.Replace(threeClasses, c.old, c.new, 1), strings.Replace(threeRanges, c.old, c.new, 1))
		wantError(t, err, problem.Invalid, c.want)
	}
}

func TestTruncatedLIBSVMModel(t *testing.T) {
	for size := len("svm_type c"); size < len(threeClasses)-1; size++ {
		_, err := importText(threeClasses[:size], "")
		wantError(t, err, problem.Invalid, "truncated")
	}
}

func TestLIBSVMLimitsComeBeforeMemory(t *testing.T) {
	for _, c := range []struct {
		change *strings.Replacer
		want   string
	}{
		{strings.NewReplacer("nr_class 3", "nr_class 2000000000"), "2000000000 classes, over the limit of 100"},
		{strings.NewReplacer("1:1 3:1", "1:1 2000000000:1"), "2000000000 features, over the limit of 1000"},
		{strings.NewReplacer("3 100 300", "2000000000 100 300"), "2000000000 features, over the limit of 1000"},
		{strings.NewReplacer("sv 3", "sv 2000000002", "sv 1", "sv 2000000000"), "size limit of 1.0 MiB"},
		{strings.NewReplacer("sv 3", "sv 1002", "sv 1", "sv 1000", "1:1 3:1", "1000:1"), "with 1000 features the model takes 3.8 MiB"},
		{strings.NewReplacer("SV\n", "SV\n"+strings.Repeat("\n", 2<<20)), "over the size limit of 1.0 MiB, uncompressed"},
	} {
		file, ranges := gzipped([]byte(c.change.Replace(threeClasses))), []byte(c.change.Replace(threeRanges))
		var err error
		if size := allocatedBy(func() { _, err = libsvm.Import(file, ranges, smallLimits) }); size > 1<<20 {
			t.Errorf("%d bytes were taken before the error %v", size, err)
		}
		wantError(t, err, problem.Limit, c.want)
	}
}

func TestEndlessLineIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 64 MiB")
	}
	_, err := libsvm.Import([]byte("svm_type c_svc\nrho"+strings.Repeat(" 0", 32<<20)), nil, table.Limits{})
	wantError(t, err, problem.Limit, "line 2: it is longer than the limit of 64 MiB")
}

func FuzzImportLIBSVM(f *testing.F) {
	f.Add(threeClasses, threeRanges)
	f.Add(linearModel, "")
	f.Add(linearModel, threeRanges)
	f.Add(threeClasses, "y\n0 1\n1 2\n"+threeRanges)
	for _, kernel := range []string{"rbf", "linear", "sigmoid\ncoef0 1", "polynomial\ndegree 3\ncoef0 -1"} {
		f.Add(strings.Replace(threeClasses, "rbf", kernel, 1), "")
	}
	f.Fuzz(func(t *testing.T, file, ranges string) {
		if m, err := importText(file, ranges); err == nil {
			must(model.Unmarshal(must(m.Marshal())))
		} else if problem.KindOf(err) == problem.Internal {
			t.Fatalf("an error of the wrong kind: %v", err)
		}
	})
}
