package tablefile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tablefile"
)

// BenchmarkRead reads satimage's training rows, repeated, in each format.
func BenchmarkRead(b *testing.B) {
	t := data.Satimage.Train()
	csv := func(repeats int, cell func(j int, value float64) string) string {
		return strings.Join(t.Names(), ",") + ",class\n" + strings.Repeat(lines(t, cell, "%[1]s,%[2]s\n", ","), repeats)
	}
	whole := func(_ int, value float64) string { return fmt.Sprint(value) }
	root := func(decimals int) func(int, float64) string {
		return func(_ int, value float64) string { return strconv.FormatFloat(math.Sqrt(value), 'f', decimals, 64) }
	}
	entry := func(j int, value float64) string { return fmt.Sprint(j+1, ":", value) }
	for _, format := range []struct {
		name    string
		content func() string
	}{
		{"csv", func() string { return csv(50, whole) }},
		{"csv-decimals", func() string { return csv(25, root(4)) }},
		{"csv-full-precision", func() string { return csv(10, root(-1)) }},
		{"csv-quoted", func() string { return csv(25, func(_ int, v float64) string { return fmt.Sprintf(`"%v"`, v) }) }},
		{"csv-gzip", func() string { return gzipped(b, csv(25, whole)) }},
		{"libsvm", func() string { return strings.Repeat(lines(t, entry, "%[2].3s %[1]s\n", " "), 25) }},
		{"jsonl", func() string { return strings.Repeat(jsonLines(b, csv(1, whole)), 10) }},
		{"parquet", func() string { return parquetTable(b, t, 25) }},
		{"xlsx", func() string { return workbook(b, csv(1, whole)) }},
	} {
		b.Run(format.name, func(b *testing.B) { benchmarkRead(b, format.content()) })
	}
}

func benchmarkRead(b *testing.B, content string) {
	b.SetBytes(int64(len(content)))
	var rows int
	for b.Loop() {
		r, err := tablefile.NewReader("f", strings.NewReader(content), options{})
		must(b, err)
		for {
			batch, err := r.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			must(b, err)
			rows += batch.Rows
		}
		must(b, r.Close())
	}
	b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
}

// lines formats each row from its joined cells and its label.
func lines(t *table.Table, cell func(j int, value float64) string, format, separator string) string {
	var text strings.Builder
	cells := make([]string, len(t.Columns))
	for i := range t.Rows {
		for j, value := range t.Row(i) {
			cells[j] = cell(j, value)
		}
		fmt.Fprintf(&text, format, strings.Join(cells, separator), t.Labels[i])
	}
	return text.String()
}

func parquetTable(b *testing.B, t *table.Table, repeats int) string {
	fields := parquet.Group{"z": parquet.String()} // fields are stored sorted by name
	for _, name := range t.Names() {
		fields[name] = parquet.Leaf(parquet.DoubleType)
	}
	var saved bytes.Buffer
	w := parquet.NewWriter(&saved, parquet.NewSchema("", fields), parquet.Compression(&parquet.Snappy))
	for i := range repeats * t.Rows {
		var row parquet.Row
		for j, value := range t.Row(i % t.Rows) {
			row = append(row, parquet.DoubleValue(value).Level(0, 0, j))
		}
		_, err := w.WriteRows([]parquet.Row{append(row, parquet.ValueOf(t.Labels[i%t.Rows]).Level(0, 0, len(row)))})
		must(b, err)
	}
	must(b, w.Close())
	return saved.String()
}
