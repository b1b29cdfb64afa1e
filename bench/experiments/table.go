package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/svmtree/svmtree/bench/internal/boosting"
	"github.com/svmtree/svmtree/examples/data"
)

// table is the records of a CSV file whose last column is the label.
type table struct {
	header []string
	rows   [][]string
}

func readTable(r io.Reader) (table, error) {
	records, err := csv.NewReader(r).ReadAll()
	if err != nil {
		return table{}, err
	}
	if len(records) == 0 {
		return table{}, errors.New("the file is empty")
	}
	return table{records[0], records[1:]}, nil
}

// readSet returns a reference set's training and test rows.
func readSet(set data.Set) (trainRows, testRows table, err error) {
	if trainRows, err = readEmbedded(set.Name + ".train.csv.gz"); err == nil {
		testRows, err = readEmbedded(set.Name + ".test.csv.gz")
	}
	return trainRows, testRows, err
}

// readWhole returns all of a reference set, and the share of it that is for training.
func readWhole(set data.Set) (all table, trainShare float64, err error) {
	trainRows, testRows, err := readSet(set)
	all = table{trainRows.header, slices.Concat(trainRows.rows, testRows.rows)}
	return all, float64(len(trainRows.rows)) / float64(len(all.rows)), err
}

func readEmbedded(name string) (table, error) {
	file, err := data.Files.ReadFile(name)
	if err != nil {
		return table{}, err
	}
	return readFile(file, true)
}

func readFile(file []byte, gzipped bool) (table, error) {
	if !gzipped {
		return readTable(bytes.NewReader(file))
	}
	text, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		return table{}, err
	}
	return readTable(text)
}

func (t table) write(path string) error {
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(append([][]string{t.header}, t.rows...)); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}

// fold returns a fold's training rows and test rows.
func (t table) fold(fold int) [2]table {
	split := [2]table{{header: t.header}, {header: t.header}}
	for i, row := range t.rows {
		part := &split[0]
		if boosting.IsTested(i, fold) {
			part = &split[1]
		}
		part.rows = append(part.rows, row)
	}
	return split
}

// split takes a random share of each class, and at least one row of it.
func (t table) split(share float64, seed int) (taken, rest table) {
	byLabel := map[string][][]string{}
	for _, row := range t.rows {
		label := row[len(row)-1]
		byLabel[label] = append(byLabel[label], row)
	}
	taken.header, rest.header = t.header, t.header
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		rows := byLabel[label]
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		cut := max(int(math.Round(share*float64(len(rows)))), 1)
		taken.rows, rest.rows = append(taken.rows, rows[:cut]...), append(rest.rows, rows[cut:]...)
	}
	return taken, rest
}
