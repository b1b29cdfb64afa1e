package model

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/kernel"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const float32Size = 4

// The file's name for each kernel and scheme.
var (
	kernels = []modelv1.Kernel{
		kernel.RBF:     modelv1.Kernel_KERNEL_RBF,
		kernel.Linear:  modelv1.Kernel_KERNEL_LINEAR,
		kernel.Poly:    modelv1.Kernel_KERNEL_POLY,
		kernel.Sigmoid: modelv1.Kernel_KERNEL_SIGMOID,
		kernel.Laplace: modelv1.Kernel_KERNEL_LAPLACE,
	}
	schemes = []modelv1.Scheme{
		Tree:        modelv1.Scheme_SCHEME_TREE,
		OneVsOne:    modelv1.Scheme_SCHEME_ONE_VS_ONE,
		OneVsOneDAG: modelv1.Scheme_SCHEME_ONE_VS_ONE_DAG,
		OneVsRest:   modelv1.Scheme_SCHEME_ONE_VS_REST,
	}
)

// KernelParams returns the kernel that options describe. Gamma is zero while it
// is yet to be tuned.
func KernelParams(o *modelv1.TrainOptions) kernel.Params {
	const defaultDegree = 3
	kind := kernel.Kind(max(slices.Index(kernels, o.GetKernel()), int(kernel.RBF)))
	params := kernel.Params{Kind: kind, Gamma: o.GetGamma(), Coef0: o.GetCoef0(), Degree: defaultDegree}
	if o != nil && o.Degree != nil {
		params.Degree = int(o.GetDegree())
	}
	return params
}

// KernelName returns the file's name for a kernel.
func KernelName(kind kernel.Kind) modelv1.Kernel { return kernels[kind] }

// content returns the model as a message, which shares its memory.
func (m *Model) content() *modelv1.Content {
	c := &modelv1.Content{
		Schema:  m.Schema.Proto(),
		Classes: m.Classes,
		Kernel: &modelv1.KernelFunction{
			Kind: kernels[m.Kernel.Kind], Gamma: m.Kernel.Gamma, Coef0: m.Kernel.Coef0, Degree: int32(m.Kernel.Degree),
			Grid: gridMessage(m.Kernel.Grid), Origin: m.Kernel.Origin.Point(),
		},
		Vectors:  make([]byte, float32Size*len(m.Centres.Data)),
		Scheme:   schemes[m.Scheme],
		TieOrder: m.TieOrder,
		Training: m.Training,

		FoldedVectors:  int32(m.FoldedVectors),
		Calibration:    m.Calibration,
		TiesByDecision: m.TiesByDecision,
	}
	for i, value := range m.Centres.Data {
		binary.LittleEndian.PutUint32(c.Vectors[float32Size*i:], math.Float32bits(value))
	}
	if m.Float64 != nil {
		c.Float64 = &modelv1.Float64{Vectors: m.Float64.Centres}
	}
	for _, split := range m.Tree {
		c.Tree = append(c.Tree, &modelv1.Split{Left: int32(split.Left), Right: int32(split.Right)})
	}
	for i := range m.Machines {
		c.Machines = append(c.Machines, m.Machines[i].message())
	}
	for _, pair := range m.Pairs {
		c.Pairs = append(c.Pairs, &modelv1.Pair{Left: pair.Left, Right: pair.Right, Machine: pair.message()})
	}
	return c
}

func (m *Machine) message() *modelv1.Machine {
	return &modelv1.Machine{
		Vectors: m.Centres, Coefficients: m.Coefficients, Weights: m.Weights, Bias: new(m.Bias),
		Rows: int64(m.Rows), SupportVectors: int64(m.SupportVectors), Converged: m.Converged,
		SparseWeights: sparseMessage(m.SparseWeights),
	}
}

// fromContent returns the model in a message. It is yet to be validated.
func fromContent(c *modelv1.Content) (*Model, error) {
	if c.GetSchema() == nil {
		return nil, errors.New("it has no feature schema")
	}
	schema, err := features.SchemaFromProto(c.GetSchema())
	if err != nil {
		return nil, err
	}
	vectors, err := decodeVectors(c.GetVectors(), schema.Width())
	if err != nil {
		return nil, err
	}
	k := c.GetKernel()
	m := &Model{
		Schema:  schema,
		Classes: c.GetClasses(),
		Kernel: kernel.Params{
			Kind: kernel.Kind(slices.Index(kernels, k.GetKind())), Gamma: k.GetGamma(), Coef0: k.GetCoef0(), Degree: int(k.GetDegree()),
			Grid: gridFrom(k.GetGrid(), vectors), Origin: originFrom(k.GetOrigin()),
		}.ForCentres(vectors),
		Centres:  vectors,
		Scheme:   Scheme(slices.Index(schemes, c.GetScheme())),
		TieOrder: c.GetTieOrder(),
		Training: c.GetTraining(),

		FoldedVectors:  int(c.GetFoldedVectors()),
		Calibration:    c.GetCalibration(),
		TiesByDecision: c.GetTiesByDecision(),
	}
	if exact := c.GetFloat64(); exact != nil {
		m.Float64 = &Float64{exact.GetVectors()}
	}
	for _, split := range c.GetTree() {
		m.Tree = append(m.Tree, Split{Child(split.GetLeft()), Child(split.GetRight())})
	}
	for _, machine := range c.GetMachines() {
		m.Machines = append(m.Machines, machineFrom(machine))
	}
	for _, pair := range c.GetPairs() {
		m.Pairs = append(m.Pairs, Pair{pair.GetLeft(), pair.GetRight(), machineFrom(pair.GetMachine())})
	}
	return m, nil
}

func machineFrom(m *modelv1.Machine) Machine {
	return Machine{
		Centres: m.GetVectors(), Coefficients: m.GetCoefficients(), Weights: m.GetWeights(), Bias: m.GetBias(),
		Rows: int(m.GetRows()), SupportVectors: int(m.GetSupportVectors()), Converged: m.GetConverged(),
		SparseWeights: sparseFrom(m.GetSparseWeights()),
	}
}

func decodeVectors(encoded []byte, width int) (kernel.Matrix, error) {
	if width < 1 || len(encoded)%(float32Size*width) != 0 {
		return kernel.Matrix{}, fmt.Errorf("%d bytes of support vectors are not whole rows of %d features", len(encoded), width)
	}
	vectors := kernel.NewMatrix(len(encoded)/(float32Size*width), width)
	for i := range vectors.Data {
		vectors.Data[i] = math.Float32frombits(binary.LittleEndian.Uint32(encoded[float32Size*i:]))
	}
	return vectors, nil
}
