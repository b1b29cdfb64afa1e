package tune

import (
	"context"
	"math"
	"slices"

	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	// gammaPull is the standard errors of score that make up for one doubling of
	// gamma away from the data's own scale.
	gammaPull = 0.5
	// valley is the standard errors below the best at which a consensus is dropped.
	valley = 2
)

// stage is the part of a quick search that uses one sample.
type stage struct {
	*tuner
	lattice    lattice
	sample     int
	trialsLeft int

	visits []visit
	best   visit
	solved *trial // at best
}

// visit is a point of the lattice with its score.
type visit struct {
	latticePoint
	*modelv1.Trial
}

// visit tries a point, and returns nil if it is known already or overflows.
func (s *stage) visit(ctx context.Context, p latticePoint, near *trial) (*trial, error) {
	at := s.lattice.setting(p)
	if _, known := s.find(at); known || s.overflows(at.gamma) {
		return nil, nil
	}
	t, err := s.try(ctx, at, near)
	if err != nil {
		return nil, err
	}
	s.visits = append(s.visits, visit{p, t.Trial})
	if s.solved == nil || beats(t.Trial, s.best.Trial) {
		s.best, s.solved = visit{p, t.Trial}, t
	}
	s.spend(1)
	return t, nil
}

func (s *stage) overflows(gamma float64) bool { return s.overflow(gamma) != nil }

func (s *stage) find(at setting) (visit, bool) {
	i := slices.IndexFunc(s.visits, func(v visit) bool { return at == setting{v.Cost, v.Gamma} })
	if i < 0 {
		return visit{}, false
	}
	return s.visits[i], true
}

// beats ranks a trial that was cut short last, since the final fit would be slow there too.
func beats(a, b *modelv1.Trial) bool {
	if a.CutShort != b.CutShort {
		return b.CutShort
	}
	return a.Score > b.Score
}

// spend counts trials as done, or as not needed.
func (s *stage) spend(trials int) {
	s.trialsLeft -= trials
	s.base.Progress.Advance(trials, float64(trials)*train.EffortOf(s.sample))
}

// standardError is the noise in the best score, and at least one row's worth.
func (s *stage) standardError() float64 {
	rows := s.rowsPerFold * float64(len(s.folds))
	return math.Sqrt(max(s.best.Score*(1-s.best.Score), 1/rows) / rows)
}

// settle returns the consensus, unless that lies in a valley between good points.
func (s *stage) settle(ctx context.Context) (visit, error) {
	p := s.consensus()
	if _, err := s.visit(ctx, p, s.solved); err != nil {
		return visit{}, err
	}
	v, ok := s.find(s.lattice.setting(p))
	if !ok || v.CutShort != s.best.CutShort || v.Score < s.best.Score-valley*s.standardError() {
		return s.best, nil
	}
	return v, nil
}

// consensus averages the points, each weighted by how near it comes to the best
// score. The single best is often a lucky point at the edge of the good region.
func (s *stage) consensus() latticePoint {
	var total, cost, gamma float64
	for _, v := range s.visits {
		if v.CutShort != s.best.CutShort {
			continue
		}
		weight := math.Exp((v.Score-s.best.Score)/s.standardError() - gammaPull*math.Abs(float64(v.gamma)))
		total, cost, gamma = total+weight, cost+weight*float64(v.cost), gamma+weight*float64(v.gamma)
	}
	return latticePoint{int(math.Round(cost / total)), int(math.Round(gamma / total))}
}
