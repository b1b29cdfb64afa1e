package libsvm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/libsvm"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/testenv"
)

// workbench is a folder in which to run LIBSVM's own programs.
type workbench struct {
	testing.TB
	dir string
}

func (w workbench) read(name string) []byte { return must(os.ReadFile(filepath.Join(w.dir, name))) }

func (w workbench) write(name string, file []byte) {
	must(0, os.WriteFile(filepath.Join(w.dir, name), file, 0o600))
}

func (w workbench) run(command string) []byte {
	words := strings.Fields(command)
	cmd := exec.CommandContext(w.Context(), testenv.Program(w, words[0]), words[1:]...)
	cmd.Dir = w.dir
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("%s: %v\n%s", command, err, out)
	}
	return out
}

// newWorkbench writes the files train and test, with the classes numbered.
func newWorkbench(tb testing.TB, train, test *table.Table) workbench {
	w := workbench{tb, tb.TempDir()}
	classes := slices.Compact(slices.Sorted(slices.Values(train.Labels)))
	for name, rows := range map[string]*table.Table{"train": train, "test": test} {
		var file []byte
		for i, label := range rows.Labels {
			file = fmt.Append(file, 4*slices.Index(classes, label)-1)
			for j, value := range rows.Row(i) {
				if value != 0 {
					file = fmt.Appendf(file, " %d:%g", j+1, value)
				}
			}
			file = append(file, '\n')
		}
		w.write(name, file)
	}
	return w
}

// scale replaces train and test by their scaled forms, and returns the ranges.
func (w workbench) scale(flags string) []byte {
	w.write("train", w.run("svm-scale "+flags+" -s range train"))
	w.write("test", w.run("svm-scale -r range test"))
	return w.read("range")
}

// agree trains a model, imports it, and compares its labels with svm-predict's.
func (w workbench) agree(flags string, ranges []byte, test *table.Table) {
	w.agreeWith("svm", flags, ranges, test)
}

func (w workbench) agreeWith(tools, flags string, ranges []byte, test *table.Table) {
	w.run(tools + "-train -q " + flags + " train model")
	w.run(tools + "-predict -q test model labels")
	imported := must(libsvm.Import(w.read("model"), ranges, table.Limits{}))
	w.Logf("in float64: %t", imported.Float64 != nil)
	got, _ := classify(w, must(model.Unmarshal(must(imported.Marshal()))), test)
	want, same := strings.Fields(string(w.read("labels"))), 0
	for i := range got {
		if got[i] == want[i] {
			same++
		}
	}
	if same < test.Rows {
		w.Errorf("%d of %d labels agree", same, test.Rows)
	}
}

func TestImportAgreesWithSVMPredict(t *testing.T) {
	train, test := data.Vehicle.Train(), data.Vehicle.Test()
	// A feature that is constant in training gets no range, however it varies later.
	for i := range train.Rows {
		train.Row(i)[4] = 7
	}
	for _, c := range []struct{ scale, train string }{
		{"-l -1", "-c 64 -g 0.125"},
		{"-l 0 -u 2", "-t 0 -c 4"},
		{"-l 0", "-t 1 -d 2 -r 1 -g 0.5 -c 4"},
		{"-y 0 120", "-t 3 -r -0.5 -g 0.05 -c 16"},
		{"-l -1", "-s 1 -n 0.3"},
		{"-l -1", "-b 1"},
		{"", "-c 8 -g 0.0001"},
		{"-l -1", "-c 1e5 -g 0.002"},
		{"", "-t 1 -d 2 -g 0.001 -c 0.01"},
	} {
		t.Run(c.scale+" "+c.train, func(t *testing.T) {
			w := newWorkbench(t, train, test)
			var ranges []byte
			if c.scale != "" {
				ranges = w.scale(c.scale)
			}
			w.agree(c.train, ranges, test)
		})
	}
}

func TestImportedLetterModelAgreesWithSVMPredict(t *testing.T) {
	train, test := data.Letter.Train(), data.Letter.Test()
	if testing.Short() {
		train, test = train.Select(kernel.Sequence(1000)), test.Select(kernel.Sequence(1000))
	}
	w := newWorkbench(t, train, test)
	w.agree(fmt.Sprint("-c ", data.Letter.Cost, " -g ", data.Letter.Gamma), w.scale(""), test)
}
