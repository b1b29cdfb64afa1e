package model

import (
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestAFileStatesTheLowestFormatThatReadsIt(t *testing.T) {
	old := &modelv1.Content{
		Kernel:   &modelv1.KernelFunction{Kind: modelv1.Kernel_KERNEL_SIGMOID},
		Pairs:    []*modelv1.Pair{{}, {Machine: &modelv1.Machine{Converged: true}}},
		Training: &modelv1.Training{Options: &modelv1.TrainOptions{Kernel: 5}},
	}
	if got := lowestFormat(old.ProtoReflect()); got != 1 {
		t.Errorf("format %d for a model that is new only in its record of training", got)
	}
	newKernel := proto.CloneOf(old)
	newKernel.Kernel.Kind++
	if got := lowestFormat(newKernel.ProtoReflect()); got != 2 {
		t.Errorf("format %d for a new kernel", got)
	}
	defer func(name protoreflect.Name, last int32) { lastInFormat1[name] = last }("Machine", lastInFormat1["Machine"])
	lastInFormat1["Machine"]--
	if got := lowestFormat(old.ProtoReflect()); got != 2 {
		t.Errorf("format %d for a new field deep inside", got)
	}
}
