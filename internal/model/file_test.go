package model_test

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"pgregory.net/rapid"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

var sameModel = cmp.Options{protocmp.Transform(), cmpopts.EquateEmpty(), cmp.Transformer("stored", (*features.Schema).Proto)}

func drawTraining(t *rapid.T) (*table.Table, *modelv1.TrainOptions) {
	classes, rows := rapid.IntRange(2, 6).Draw(t, "classes"), rapid.IntRange(6, 19).Draw(t, "rows")
	data := &table.Table{Rows: rows, LabelColumn: "kind", Columns: []table.Column{
		{Name: "x"}, {Name: "y"}, {Name: "colour", Text: true, Categories: []string{"red", "green"}},
	}}
	number := rapid.Float64Range(-3, 3)
	o := &modelv1.TrainOptions{
		Cost: new(2.0), Gamma: new(0.5), Coef0: number.Draw(t, "coef0"), ClassWeights: map[string]float64{},
		Kernel: modelv1.Kernel(rapid.Int32Range(0, 4).Draw(t, "kernel")),
		Scale:  modelv1.Scale(rapid.Int32Range(0, 3).Draw(t, "scale")),
		Impute: modelv1.Impute(rapid.Int32Range(0, 2).Draw(t, "impute")),
	}
	for i := range rows {
		data.Values = append(data.Values, number.Draw(t, "x"), number.Draw(t, "y"), float64(i/2%2))
		data.Labels = append(data.Labels, fmt.Sprint("类", i%classes))
		o.ClassWeights[data.Labels[i]] = float64(1 + i%classes)
	}
	if o.Runoff = rapid.Bool().Draw(t, "runoff"); !o.Runoff {
		o.Structure = rapid.SampledFrom([]string{"", "distance", "one-vs-one", "one-vs-one-dag", "one-vs-rest"}).Draw(t, "structure")
	}
	return data, o
}

func TestModelIsUnchangedBySaveAndLoad(t *testing.T) {
	must(0, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(r *rapid.T) {
		table, options := drawTraining(r)
		m := must(tune.Train(t.Context(), table, options, trainEnv))
		file := must(m.Marshal())
		loaded := must(model.Unmarshal(file))
		if diff := cmp.Diff(m, loaded, sameModel); diff != "" {
			r.Fatal(diff)
		}
		if !bytes.Equal(must(loaded.Marshal()), file) {
			r.Fatal("saving it again gave other bytes")
		}
		_, want := classify(t, m, table)
		if _, got := classify(t, loaded, table); !cmp.Equal(got, want) {
			r.Fatal(cmp.Diff(want, got))
		}
	})
}

func TestFileIsOneProtobuf(t *testing.T) {
	encoded := must(must(model.Unmarshal(testdata("tree.svmtree"))).Marshal())
	var file modelv1.File
	must(0, proto.Unmarshal(encoded, &file))
	if file.GetMagic() != "svmtree" || file.GetFormatVersion() != 1 || file.GetSize() != uint64(len(encoded)-28) || len(file.GetContent().GetClasses()) != 4 {
		t.Errorf("got %v", &file)
	}
}

func TestEveryTruncationIsNamed(t *testing.T) {
	file := testdata("tree.svmtree")
	for size := 1; size < len(file); size++ {
		_, err := model.Unmarshal(file[:size])
		wantError(t, err, "the model file is truncated")
	}
	_, err := model.Unmarshal(nil)
	wantError(t, err, "the model file is empty")
}

func TestEveryFlippedBitIsCaught(t *testing.T) {
	const versionStart, versionEnd = 10, 14
	file := testdata("tree.svmtree")
	for bit := range 8 * len(file) {
		at, want := bit/8, "corrupt"
		if at >= versionStart && at < versionEnd && bit != 8*versionStart {
			want = "newer"
		}
		file[at] ^= 1 << (bit % 8)
		_, err := model.Unmarshal(file)
		wantError(t, err, want)
		file[at] ^= 1 << (bit % 8)
	}
	_, err := model.Unmarshal(append(file, '\n'))
	wantError(t, err, "corrupt")
}

func TestNewerFormatAsksForAnUpgrade(t *testing.T) {
	file := testdata("tree.svmtree")
	must(0, model.WriteHeader(file, 3))
	_, err := model.Unmarshal(file)
	wantError(t, err, "format version 3, which is newer than version 2 that this svmtree reads; upgrade")
}

func TestMarshalRefusesWhatWouldNotLoad(t *testing.T) {
	m := must(model.Unmarshal(testdata("tree.svmtree")))
	m.Machines[0].Bias = math.NaN()
	_, err := m.Marshal()
	wantError(t, err, "cannot be saved: machine 0")
}

// FuzzUnmarshal puts a sound header on each input, to get past the checksum.
func FuzzUnmarshal(f *testing.F) {
	f.Add(testdata("tree.svmtree")[model.HeaderSize:])
	f.Add(testdata("one-vs-one.svmtree")[model.HeaderSize:])
	for _, o := range []*modelv1.TrainOptions{
		{Kernel: modelv1.Kernel_KERNEL_LINEAR, Structure: "one-vs-rest"},
		{Kernel: modelv1.Kernel_KERNEL_SIGMOID, Structure: "one-vs-one-dag"},
	} {
		o.Cost, o.Gamma = new(1.0), new(1.0)
		table := rowsOf(1, 0, 3, 7)
		table.Labels = []string{"a", "b", "c"}
		f.Add(must(must(tune.Train(f.Context(), table, o, trainEnv)).Marshal())[model.HeaderSize:])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		file := append(make([]byte, model.HeaderSize), body...)
		must(0, model.WriteHeader(file, 1))
		if m, err := model.Unmarshal(file); err != nil {
			wantError(t, err, "the model file is not valid")
		} else {
			exercise(t, m)
		}
	})
}

func BenchmarkFile(b *testing.B) {
	set := data.Letter
	m := must(tune.Train(b.Context(), set.Train(), &modelv1.TrainOptions{Cost: &set.Cost, Gamma: &set.Gamma}, trainEnv))
	file := must(m.Marshal())
	b.Run("save", func(b *testing.B) {
		b.SetBytes(int64(len(file)))
		for b.Loop() {
			must(m.Marshal())
		}
	})
	b.Run("load", func(b *testing.B) {
		b.SetBytes(int64(len(file)))
		for b.Loop() {
			must(model.Unmarshal(file))
		}
	})
}

func TestAGridSurvivesSaving(t *testing.T) {
	m := must(model.Unmarshal(testdata("tree.svmtree")))
	m.Kernel.Kind, m.Kernel.Grid = kernel.Laplace, &kernel.Grid{Step: 0.01, Extensions: []kernel.Extension{{Column: 1, Offset: -255}}}
	if diff := cmp.Diff(m.Kernel, must(model.Unmarshal(must(m.Marshal()))).Kernel, cmp.AllowUnexported(kernel.Grid{})); diff != "" {
		t.Error(diff)
	}
}
