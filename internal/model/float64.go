package model

import (
	"errors"
	"slices"

	"github.com/svmtree/svmtree/internal/kernel"
)

// Float64 marks an imported baseline that float32 is too coarse for, as unscaled
// features or a very large C make it.
type Float64 struct {
	Centres []float64 // the model's, before they were rounded
}

// KernelValues sets values[i] to the kernel's value at x and centre i.
func KernelValues(k kernel.Params, x, centres, values []float64) {
	for i := range values {
		values[i] = kernel.Exact(k, x, centres[i*len(x):][:len(x)])
	}
}

// Decision returns f(x) in float64, given the kernel's value at each of the
// model's centres. It adds in LIBSVM's order.
func (m *Machine) Decision(x, values []float64) (f float64) {
	for i, centre := range m.Centres {
		f += m.Coefficients[i] * values[centre]
	}
	for i, weight := range m.Weights {
		f += weight * x[i]
	}
	return f + m.Bias
}

func (m *Model) validateFloat64() error {
	if m.Float64 == nil {
		return nil
	}
	if m.Scheme == Tree || m.Schema.Sparse() || m.Schema.Proto().GetRanked() ||
		!slices.EqualFunc(m.Float64.Centres, m.Centres.Data, func(exact float64, rounded float32) bool { return float32(exact) == rounded }) {
		return errors.New("its support vectors in float64 do not fit the rest")
	}
	return nil
}
