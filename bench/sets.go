package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/svmtree/svmtree/bench/internal/product"
	"github.com/svmtree/svmtree/internal/table"
)

func setPath(set, part string) string { return fmt.Sprintf("%s/data/%s.%s.f64", cacheDir, set, part) }

// prepareSet has peers/sets.py write a set, unless it already has.
func prepareSet(ctx context.Context, set string) error {
	if !missing(setPath(set, "test")) {
		return nil
	}
	err := unpackDebianData(ctx)
	if err == nil {
		_, err = product.Output(python(ctx, "sets.py", set))
	}
	return err
}

// readSet returns a set's training and test rows.
func readSet(ctx context.Context, set string) (trainRows, testRows *table.Table, err error) {
	if err = prepareSet(ctx, set); err == nil {
		trainRows, err = readPart(setPath(set, "train"))
	}
	if err == nil {
		testRows, err = readPart(setPath(set, "test"))
	}
	return trainRows, testRows, err
}

func readPart(path string) (*table.Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	reader := bufio.NewReader(file)
	var features float64
	if err := binary.Read(reader, binary.LittleEndian, &features); err != nil {
		return nil, err
	}
	row := make([]float64, int(features)+1)
	width, cells := len(row)-1, make([]byte, 8*len(row))
	t := &table.Table{Columns: make([]table.Column, width), Rows: int(info.Size()) / 8 / len(row)}
	t.Values = make([]float64, 0, t.Rows*width)
	for range t.Rows {
		if _, err = io.ReadFull(reader, cells); err == nil {
			_, err = binary.Decode(cells, binary.LittleEndian, row)
		}
		if err != nil {
			return nil, err
		}
		// Padding keeps the classes in the peers' order.
		t.Values, t.Labels = append(t.Values, row[:width]...), append(t.Labels, fmt.Sprintf("c%03.0f", row[width]))
	}
	return t, nil
}

// writeLines writes a first line, and then count rows of a table, wrapping round.
func writeLines(path, first string, t *table.Table, count int, appendRow func(line []byte, row int) []byte) error {
	text := []byte(first)
	for n := range count {
		text = append(appendRow(text, n%t.Rows), '\n')
	}
	return os.WriteFile(path, text, 0o600)
}

func writeCSV(path string, t *table.Table, count int) error {
	var names []byte
	for j := range t.Columns {
		names = fmt.Appendf(names, "x%d,", j+1)
	}
	return writeLines(path, string(names)+"class\n", t, count, func(line []byte, row int) []byte {
		for j, value := range t.Row(row) {
			if column := &t.Columns[j]; column.Text {
				line = append(append(line, column.Categories[int(value)]...), ',')
			} else {
				line = append(strconv.AppendFloat(line, value, 'g', -1, 64), ',')
			}
		}
		return append(line, t.Labels[row]...)
	})
}

func writeLIBSVM(path string, t *table.Table) error {
	return writeLines(path, "", t, t.Rows, func(line []byte, row int) []byte {
		line = append(line, "1"+t.Labels[row][1:]...)
		for j, value := range t.Row(row) {
			line = fmt.Appendf(line, " %d:%v", j+1, value)
		}
		return line
	})
}
