package model

import (
	"unsafe"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/kernel"
)

// CopyBudget is the most bytes that a classifier may spend on giving machines
// their own copies of support vectors. Without one, a long chain would hold each
// vector once for every class.
func (m *Model) CopyBudget() int { return 64<<20 + 16*float32Size*len(m.Centres.Data) }

// SharesCentres reports whether a classifier does best to compute a row's kernel
// values once for all machines. A tree's row meets a node about as often as the
// training rows did, and more often within the band.
func (m *Model) SharesCentres() bool {
	if m.Scheme != Tree {
		return true
	}
	met := 0.0
	for _, machine := range m.Machines {
		met += float64(len(machine.Centres)) * float64(machine.Rows) / float64(m.Machines[0].Rows)
	}
	return met > 1.2*float64(m.Centres.Rows)
}

// MemoryBytes estimates the memory that the model and its classifier hold.
func (m *Model) MemoryBytes() int64 {
	const (
		decodedPerByte = 4   // of a message
		perFeature     = 200 // in the schema
		perTerm        = 32  // of free text or wide rows
		perMachine     = int(unsafe.Sizeof(Pair{}))
	)
	size := float32Size*len(m.Centres.Data) + perFeature*len(m.Schema.Sources()) + perTerm*m.Schema.Width() +
		decodedPerByte*(proto.Size(m.Schema.Proto())+proto.Size(m.Training))
	for _, label := range m.Classes {
		size += int(unsafe.Sizeof(label)) + len(label)
	}
	if m.Float64 != nil {
		size += 8 * len(m.Float64.Centres)
	}
	listed, padded := 0, 0
	for _, machine := range m.AllMachines() {
		size += perMachine + 4*len(machine.Centres) + 8*(len(machine.Coefficients)+len(machine.Weights)) + m.sparseBytes(machine)
		listed += len(machine.Centres)
		padded += kernel.Padded(len(machine.Centres))
	}
	rowBytes := float32Size * m.Kernel.PackedWidth(m.Centres.Width)
	if m.SharesCentres() {
		return int64(size + kernel.Padded(m.Centres.Rows)*rowBytes + 8*kernel.MostPadding*listed)
	}
	return int64(size + 8*padded + min(padded*rowBytes, m.CopyBudget()))
}
