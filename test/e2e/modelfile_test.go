package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// orders is a table with numbers, a category and three overlapping classes.
func orders(seed uint64, rows int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	text := "amount,weight,region,size\n"
	for range rows {
		class := random.IntN(3)
		text += fmt.Sprintf("%.2f,%.2f,%s,%s\n", 10+float64(class)+random.NormFloat64()/2, random.Float64(),
			[]string{"north", "south"}[random.IntN(2)], []string{"small", "medium", "large"}[class])
	}
	return text
}

func inFolderWith(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// transcript is a command's exit status and both its streams.
func (c client) transcript(args ...string) string {
	var stdout, stderr bytes.Buffer
	cmd := c.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	return fmt.Sprintf("%v\nstdout:\n%s\nstderr:\n%s", cmd.Run(), &stdout, &stderr)
}

// unrepeatable matches clocks, ids, the command itself, and the one line that only each route prints.
var unrepeatable = regexp.MustCompile(`\d+\.\d+ s\b|stored [^,]*|"(id|\w*seconds|\w+_time)": .*|(?m:^(Wrote \./|Job |  svmtree ).*\n)`)

func TestAFileAndAServerPrintTheSame(t *testing.T) {
	c := newClient(t)
	inFolderWith(t, map[string]string{
		"train.csv": orders(1, 300), "test.csv": orders(2, 200),
		"bad.csv": orders(2, 20) + "\n\n1,inf,north,small\n", "one.csv": "x,y\n1,a\n2,a\n",
	})
	for i, line := range []string{
		"train MODEL train.csv --gate test.csv --min-accuracy 0.5 --report page.html",
		"train MODEL-json train.csv --structure one-vs-one --cost 4 --gamma 1 --json",
		"train MODEL-none one.csv",
		"train MODEL train.csv --gate test.csv --min-accuracy 1",
		"train MODEL train.csv --gate bad.csv --min-accuracy 0.5",
		"classify MODEL test.csv",
		"classify MODEL test.csv --json --top-k 2 --trace --keep region --min-membership 0.7 --batch-rows 7",
		"classify MODEL test.csv --routing hard",
		"classify MODEL test.csv --probabilities --threshold small=0.2 --explain 2 --batch-rows 7",
		"evaluate MODEL test.csv --threshold small=0.2",
		"classify MODEL bad.csv",
		"evaluate MODEL test.csv --report page.html",
		"evaluate MODEL-json test.csv --json --batch-rows 7",
		"models show MODEL",
		"models show MODEL --json",
		"models show MODEL --svg",
	} {
		var printed [2]string
		for route, name := range []string{"orders$1", "./orders$1.svmtree"} {
			_ = os.Remove("page.html")
			args := strings.Fields(regexp.MustCompile(`MODEL(\S*)`).ReplaceAllString(line, name))
			text := c.transcript(args...)
			page, _ := os.ReadFile("page.html")
			printed[route] = unrepeatable.ReplaceAllString(text+string(page), "")
		}
		if printed[0] != printed[1] {
			t.Errorf("svmtree %s\nwith a server: %s\nwith a file: %s", line, printed[0], printed[1])
		}
		if fails := i >= 2 && i <= 4 || strings.Contains(line, "bad.csv"); fails == strings.HasPrefix(printed[1], "<nil>") {
			t.Errorf("svmtree %s: %s", line, printed[1])
		}
	}
}

func TestAFailedTrainingKeepsEveryFile(t *testing.T) {
	c := newClient(t)
	c.server.Stop()
	inFolderWith(t, map[string]string{"train.csv": orders(1, 300), "one.csv": "x,y\n1,a\n2,a\n"})
	c.run("train", "./m.svmtree", "train.csv")
	contents := func() (all string) {
		names, _ := filepath.Glob("*")
		for _, name := range names {
			content, _ := os.ReadFile(name)
			all += name + string(content)
		}
		return all
	}
	before := contents()
	for line, want := range map[string]string{
		"train ./m.svmtree one.csv": "only one class",
		"train ./m.svmtree train.csv --cost 1e-3 --gamma 1 --gate train.csv --min-accuracy 1": "missed the gate",
		"train ./m.svmtree train.csv --timeout 1ns":                                           "timeout",
		"train ./m.svmtree train.csv --alias next":                                            "needs a server",
		"train ./one.csv train.csv":                                                           "not a model file",
		"train ./absent/m.svmtree train.csv":                                                  "cannot write",
		"evaluate ./m.svmtree train.csv --report m.svmtree":                                   "would overwrite",
		"classify ./train.csv train.csv":                                                      "not an svmtree model file",
	} {
		if got := c.transcript(strings.Fields(line)...); !strings.HasPrefix(got, "exit status") || !strings.Contains(got, want) {
			t.Errorf("svmtree %s: want a failure with %q, got %s", line, want, got)
		}
		if contents() != before {
			t.Fatalf("svmtree %s changed the folder", line)
		}
	}
}

func TestAnErrorAfterRowsOfNoWeightNamesItsOwnLine(t *testing.T) {
	c := newClient(t)
	rows := "x,y,w,label\n"
	for i := range 24 {
		rows += fmt.Sprintf("0.%d,0.%d,%d,%c\n", i*37%100, i*61%100, min(i/10, 1), 'a'+i%2)
	}
	inFolderWith(t, map[string]string{"w.csv": rows + "1e13,0.5,1,a\n0.2,0.1,1,b\n"})
	for _, name := range []string{"m", "./m.svmtree"} {
		got := c.transcript("train", name, "w.csv", "--weight", "w", "--scale", "none")
		if !strings.Contains(got, "w.csv line 26") || !strings.Contains(got, "--scale minmax") {
			t.Errorf("%s: %s", name, got)
		}
	}
}
