package cli

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"testing"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// BenchmarkAnswers sets our two shortcuts beside the standard library.
func BenchmarkAnswers(b *testing.B) {
	const rows = 4096
	random, classes := rand.New(rand.NewPCG(1, 2)), []string{"bus", "opel", "saab", "van"}
	answers := &svmtreev1.PackedPredictions{Uncertain: make([]bool, rows), OutOfRange: make([]bool, rows)}
	for range rows {
		answers.ClassIndices = append(answers.ClassIndices, random.Int32N(4))
		answers.Memberships = append(answers.Memberships, min(1, 0.5+random.Float64())) // half are in a band
	}
	var out []byte
	measure := func(name string, writeAll func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				out = out[:0]
				writeAll()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
	measure("share/ours", func() {
		for _, membership := range answers.Memberships {
			out = appendShare(out, membership)
		}
	})
	measure("share/strconv", func() {
		for _, membership := range answers.Memberships {
			out = appendNumber(out, membership, membershipDigits)
		}
	})
	format := newJSONAnswers(&svmtreev1.Model{Summary: &modelv1.Summary{Classes: classes}}, answerShape{})
	measure("json/ours", func() { out = format.appendRows(out, answers, nil) })
	measure("json/standard", func() {
		var prediction struct {
			Label      string  `json:"label"`
			Membership float64 `json:"membership"`
			Uncertain  bool    `json:"uncertain"`
			OutOfRange bool    `json:"out_of_range"`
		}
		encoder := json.NewEncoder(io.Discard)
		for row, class := range answers.ClassIndices {
			prediction.Label, prediction.Membership = classes[class], answers.Memberships[row]
			_ = encoder.Encode(&prediction)
		}
	})
}
