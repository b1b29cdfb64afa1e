package tablefile_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tablefile"
)

type options = tablefile.Options

// clean is the file that every other form must read the same as.
const (
	clean     = "size,mass,colour,class\n1.5,1200.25,red,café\n2.5,-1300,blue,tea\n3.25,900.5,red,tea\n4,1000,blue,café\n"
	cleanRows = "1.5 1200.25 red>café; 2.5 -1300 blue>tea; 3.25 900.5 red>tea; 4 1000 blue>café"
	cleanRead = "size|mass|colour>class: " + cleanRows
)

func read(content string, o options) (*table.Table, error) {
	r, err := tablefile.NewReader("f", strings.NewReader(content), o)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.ReadAll()
}

func mustRead(t testing.TB, content string, o options) *table.Table {
	t.Helper()
	table, err := read(content, o)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// against returns the options that classify with a model trained on content.
func against(t testing.TB, content string, training, o options) options {
	t.Helper()
	o.Model = tablefile.SummaryOf(mustRead(t, content, training))
	return o
}

// render writes a table as "names>label: cells>label; cells>label".
func render(t *table.Table) string {
	rows := make([]string, t.Rows)
	for i := range rows {
		rows[i] = strings.Join(renderCells(t, i), " ")
		if len(t.Labels) > 0 {
			rows[i] += ">" + t.Labels[i]
		}
		if len(t.Weights) > 0 {
			rows[i] += fmt.Sprint("*", t.Weights[i])
		}
	}
	return strings.Join(t.Names(), "|") + ">" + t.LabelColumn + ": " + strings.Join(rows, "; ")
}

func renderCells(t *table.Table, i int) (cells []string) {
	if t.Sparse != nil {
		indices, values := t.Sparse.Row(i)
		for k, index := range indices {
			cells = append(cells, fmt.Sprint(index, ":", values[k]))
		}
		return cells
	}
	for j, value := range t.Row(i) {
		if t.Columns[j].Text && value >= 0 {
			cells = append(cells, t.Columns[j].Categories[int(value)])
		} else {
			cells = append(cells, fmt.Sprint(value))
		}
	}
	return cells
}

// reading is a file with the end of its rendering, or with a part of its error.
type reading struct {
	name, content string
	options       options
	want          string
}

func checkReadings(t *testing.T, cases []reading) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := render(mustRead(t, c.content, c.options)); !strings.HasSuffix(got, c.want) {
				t.Errorf("got  %.500s\nwant %s", got, c.want)
			}
		})
	}
}

// checkRefusals takes "…" in want for any text.
func checkRefusals(t *testing.T, cases []reading) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			table, err := read(c.content, c.options)
			if err == nil {
				t.Fatalf("read as %.500s", render(table))
			}
			for part := range strings.SplitSeq(c.want, "…") {
				if !strings.Contains(withFlags(err), part) || problem.KindOf(err) == problem.Internal {
					t.Errorf("got %q of kind %d, want %q", err, problem.KindOf(err), part)
				}
			}
		})
	}
}

// withFlags spells the options in an error as the client does.
func withFlags(err error) string {
	return problem.Rewrite(err, func(p problem.Part) problem.Part {
		if p.Option != "" {
			p.Text = "--" + strings.ReplaceAll(p.Option, "_", "-")
		}
		return p
	}).Error()
}

func gzipped(t testing.TB, content string) string {
	t.Helper()
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if _, err := w.Write([]byte(content)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func swap(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func withoutHeader(content string) string {
	_, rows, _ := strings.Cut(content, "\n")
	return rows
}

// pastSample has more rows than the reader's sample holds.
var pastSample = clean + strings.Repeat(withoutHeader(clean), 300)
