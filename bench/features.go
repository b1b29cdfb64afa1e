package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"google.golang.org/grpc"

	"github.com/svmtree/svmtree"
	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/internal/product"
	"github.com/svmtree/svmtree/bench/load"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// feature is something to time through each interface.
type feature struct {
	name, set     string
	flags         []string // of train
	textColumns   int      // the first of the set, whose numbers stand for categories
	probabilities bool
	explain       int
	parquet       bool
	fileRows      int // 100,000 if 0
}

var timedFeatures = []feature{
	{name: "Laplace, on satimage", set: "satimage", flags: laplace},
	{name: "with probabilities", set: "satimage", flags: laplace, probabilities: true},
	{name: "with 3 reasons", set: "satimage", flags: laplace, explain: 3},
	{name: "from Parquet", set: "satimage", flags: laplace, parquet: true},
	{name: "735 levels in 8 columns", set: "categories", textColumns: 8},
	{name: "one-vs-one, 1,000 classes", set: "1000-classes", flags: []string{"--cost=4", "--gamma=0.5", "--structure=one-vs-one"}, fileRows: 10_000},
}

var laplace = []string{"--kernel=laplace"}

func (b *bench) features(ctx context.Context) error {
	conn, err := load.Dial(b.server.GRPCAddr)
	if err != nil {
		return err
	}
	defer conn.Close()
	markdown.Header("feature", "Go, one row", "Go, a batched row", "gRPC, one row", "gRPC, a batched row", "client, one row", "client, a row of a large file")
	for _, f := range timedFeatures {
		rows, err := b.prepareFeature(ctx, f)
		if err != nil {
			return err
		}
		cells := []string{f.name}
		for _, way := range []struct {
			large int
			ready func(*table.Table) (func() error, error)
		}{
			{batchRows, func(t *table.Table) (func() error, error) { return b.throughGo(ctx, f, t) }},
			{batchRows, func(t *table.Table) (func() error, error) { return b.throughGRPC(ctx, conn, f, t), nil }},
			{cmp.Or(f.fileRows, 100_000), func(t *table.Table) (func() error, error) { return b.throughClient(ctx, f, t) }},
		} {
			for _, size := range []int{1, way.large} {
				if f.parquet && way.large == batchRows { // only the client reads files
					cells = append(cells, "")
					continue
				}
				work, err := way.ready(load.Batches(rows, size)[0])
				if err != nil {
					return err
				}
				seconds, err := quickest(work)
				if err != nil {
					return err
				}
				cells = append(cells, markdown.Duration(seconds/float64(size)))
			}
		}
		markdown.Line(cells...)
	}
	return nil
}

func (f feature) model() string { return "features-" + f.set }

// prepareFeature puts a model on the server and in a file, and returns its test rows.
func (b *bench) prepareFeature(ctx context.Context, f feature) (*table.Table, error) {
	trainRows, testRows, err := readSet(ctx, f.set)
	if err != nil {
		return nil, err
	}
	for j := range testRows.Columns {
		column := table.Column{Name: fmt.Sprint("x", j+1), Text: j < f.textColumns}
		for row := 0; row < trainRows.Rows && column.Text; row++ {
			for len(column.Categories) <= int(trainRows.Row(row)[j]) {
				column.Categories = append(column.Categories, "level "+strconv.Itoa(len(column.Categories)))
			}
		}
		trainRows.Columns[j], testRows.Columns[j] = column, column
	}
	if b.served[f.model()] {
		return testRows, nil
	}
	b.served[f.model()] = true
	rows, file := b.scratchFile("train.csv"), b.scratchFile(f.model())
	if err := writeCSV(rows, trainRows, trainRows.Rows); err != nil {
		return nil, err
	}
	for _, args := range [][]string{slices.Concat([]string{"train", file, rows}, f.flags), {"models", "import", f.model(), file}} {
		if _, err := product.Output(b.server.Client(ctx, args...)); err != nil {
			return nil, err
		}
	}
	return testRows, nil
}

func (b *bench) throughGo(ctx context.Context, f feature, t *table.Table) (func() error, error) {
	rows := svmtree.Table{Names: t.Names()[f.textColumns:]}
	for _, column := range t.Columns[:f.textColumns] {
		rows.Text = append(rows.Text, svmtree.TextColumn{Name: column.Name})
	}
	for i := range t.Rows {
		for j := range rows.Text {
			rows.Text[j].Cells = append(rows.Text[j].Cells, t.Columns[j].Categories[int(t.Row(i)[j])])
		}
		rows.Numbers = append(rows.Numbers, t.Row(i)[f.textColumns:]...)
	}
	m, err := svmtree.LoadFile(b.scratchFile(f.model()))
	return func() error {
		_, err := m.Classify(ctx, rows, svmtree.ClassifyOptions{Cores: runtime.GOMAXPROCS(0), Probabilities: f.probabilities, Explain: f.explain})
		return err
	}, err
}

func (b *bench) throughGRPC(ctx context.Context, conn *grpc.ClientConn, f feature, t *table.Table) func() error {
	client, ctx := svmtreev1.NewSVMTreeServiceClient(conn), load.WithToken(ctx, b.server.Token)
	request := &svmtreev1.ClassifyRequest{Model: f.model(), Packed: wire.Packed(t), Probabilities: f.probabilities, Explain: int32(f.explain)}
	return func() error {
		_, err := client.Classify(ctx, request)
		return err
	}
}

func (b *bench) throughClient(ctx context.Context, f feature, t *table.Table) (work func() error, err error) {
	file := b.scratchFile("rows.csv")
	if t.Labels = slices.Repeat([]string{"c000"}, t.Rows); f.parquet {
		file = b.scratchFile("rows.parquet")
		err = writeParquet(file, t)
	} else {
		err = writeCSV(file, t, t.Rows)
	}
	args := []string{"classify", f.model(), file, fmt.Sprint("--probabilities=", f.probabilities)}
	if f.explain > 0 {
		args = append(args, fmt.Sprint("--explain=", f.explain))
	}
	return func() error {
		_, err := product.Output(b.server.Client(ctx, args...))
		return err
	}, err
}

func writeParquet(path string, t *table.Table) error {
	group, rows := parquet.Group{}, make([]map[string]float64, t.Rows)
	for i := range rows {
		rows[i] = map[string]float64{}
		for j, value := range t.Row(i) {
			rows[i][t.Columns[j].Name] = value
		}
	}
	for _, column := range t.Columns {
		group[column.Name] = parquet.Leaf(parquet.DoubleType)
	}
	return parquet.WriteFile(path, rows, parquet.NewSchema("rows", group))
}
