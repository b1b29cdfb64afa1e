// Package data gives tests and benchmarks the four reference sets.
package data

import (
	"bytes"
	"embed"

	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tablefile"
)

// Files holds NAME.train.csv.gz and NAME.test.csv.gz for each set.
//
//go:embed *.csv.gz
var Files embed.FS

// Set is a reference set with its settings for the RBF kernel.
type Set struct {
	Name        string
	Cost, Gamma float64
}

// The reference sets.
var (
	Vehicle  = Set{"vehicle", 512, 0.125}
	Satimage = Set{"satimage", 16, 1}
	Letter   = Set{"letter", 16, 4}
	Shuttle  = Set{"shuttle", 2048, 8}
	Sets     = []Set{Vehicle, Satimage, Letter, Shuttle}
)

// Train returns the set's training rows.
func (s Set) Train() *table.Table { return must(read(s.Name + ".train.csv.gz")) }

// Test returns the set's test rows.
func (s Set) Test() *table.Table { return must(read(s.Name + ".test.csv.gz")) }

// must panics on an error, which only a damaged checkout can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(name string) (*table.Table, error) {
	content := bytes.NewReader(must(Files.ReadFile(name)))
	return must(tablefile.NewReader(name, content, tablefile.Options{})).ReadAll()
}
