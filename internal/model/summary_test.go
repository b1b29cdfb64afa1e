package model_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/model"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestSummaryDescribesTheTree(t *testing.T) {
	m := longChain(3, 5, 1)
	m.Classes = []string{"a", "b", "c"}
	m.Tree = model.Shape{{Left: 1, Right: model.Leaf(1)}, {Left: model.Leaf(2), Right: model.Leaf(0)}}
	m.Machines[1] = model.Machine{Rows: 9, SupportVectors: 3, Converged: true}
	m.Pairs = []model.Pair{{Left: 0, Right: 1, Machine: model.Machine{SupportVectors: 2}}}

	leaf := func(label string) *modelv1.Side { return &modelv1.Side{Classes: []string{label}, ClassCount: 1} }
	want := &modelv1.Summary{
		Features: m.Schema.Features(), Classes: m.Classes, Machines: 3, TotalSupportVectors: 10, UniqueSupportVectors: 5,
		Nodes: []*modelv1.NodeSummary{
			{Left: &modelv1.Side{Classes: []string{"c", "a"}, ClassCount: 2, Node: new(int32(1))}, Right: leaf("b"), SupportVectors: 5},
			{Left: leaf("c"), Right: leaf("a"), Rows: 9, SupportVectors: 3, Converged: true},
		},
	}
	if diff := cmp.Diff(want, m.Summary(), protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
}

func TestSummaryOfALongChainIsNotQuadratic(t *testing.T) {
	summary := longChain(1000, 1, 1).Summary()
	// Every label on every side would take 50 MB.
	if size, rest := proto.Size(summary), summary.GetNodes()[0].GetRight(); size > 2<<20 || rest.GetClassCount() != 999 || len(rest.GetClasses()) != 10 {
		t.Errorf("it takes %d bytes, and the root lists %d of %d classes on its right", size, len(rest.GetClasses()), rest.GetClassCount())
	}
}

func TestKernelParams(t *testing.T) {
	for options, want := range map[*modelv1.TrainOptions]kernel.Params{
		nil:                                    {Kind: kernel.RBF, Degree: 3},
		{Kernel: modelv1.Kernel_KERNEL_LINEAR}: {Kind: kernel.Linear, Degree: 3},
		{Kernel: modelv1.Kernel_KERNEL_POLY, Gamma: new(0.5), Coef0: 1, Degree: new(int32(2))}: {Kind: kernel.Poly, Gamma: 0.5, Coef0: 1, Degree: 2},
	} {
		if got := model.KernelParams(options); got != want {
			t.Errorf("%v gave %+v, want %+v", options, got, want)
		}
	}
}
