package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// prefetch uses no vectors, so one form serves every processor.
func (s isa) prefetch() {
	const perLine = 16
	s.function("prefetch", "func(columns []int32, values []float32)")
	columns, values := base(Param("columns")), base(Param("values"))
	loop("line", length(Param("columns")), perLine, func(i reg.Register) {
		PREFETCHT0(at(columns, i, 4))
		PREFETCHT0(at(values, i, 4))
	})
	RET()
}
