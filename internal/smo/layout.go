package smo

import (
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/kernel"
)

// layout is the copy of a level's rows that the kernel routines read. A small
// one lives in the workspace and a large one comes out of the memory budget.
// When that has no room, each tile is laid out as it is needed.
type layout struct {
	level  *level // whose rows panels holds
	panels *kernel.Panels
	block  *compute.Block
}

// smallLayout is the most floats that a workspace keeps for a layout.
const smallLayout = 1 << 20

// layOut copies l's rows if that is not done yet and there is room.
func (s *solver) layOut(l *level) (err error) {
	if s.layout.level == l {
		return nil
	}
	s.releaseLayout()
	panels := &s.smallPanels
	if floats := len(l.score) * s.Kernel.PackedWidth(s.Data.Width); floats > smallLayout {
		if s.layout.block, err = s.budget.Allocate(floats, 0); s.layout.block == nil {
			return err
		}
		panels = kernel.PanelsIn(s.layout.block.Values)
	}
	panels.Repack(s.Kernel, s.Data, l.rows)
	s.layout.level, s.layout.panels = l, panels
	return nil
}

func (s *solver) releaseLayout() {
	s.layout.block.Free()
	s.layout = layout{}
}

// tile returns panels that hold l's rows from up to to, and where those start.
func (s *solver) tile(w *worker, l *level, from, to int) (panels *kernel.Panels, offset int) {
	if s.layout.level == l {
		return s.layout.panels, from
	}
	w.panels.Repack(s.Kernel, s.Data, l.rows[from:min(to, len(l.rows))])
	return &w.panels, 0
}
