package tune

import (
	"context"
	"math"

	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// The effort of a quick search is bounded by these counts and never by the
// clock, so that its result is the same on any machine.
const (
	leastSample         = 1000
	leastSamplePerClass = 20
	sampleGrowth        = 4
	// enoughHeldOut rows tell settings apart; folds beyond them are not run.
	enoughHeldOut = 6000
	// firstClimb and laterClimb are the most trials of a climb on one sample.
	firstClimb, laterClimb = 16, 6
	// trialTolerance is loose, as a held-out row's label seldom depends on the last digits.
	trialTolerance = 0.02
	// hopeless is how many standard errors below the best a gamma ends the scan.
	hopeless = 5
	// mostVotingClasses is where counting all votes comes to cost more than training.
	mostVotingClasses = 50
)

var (
	scanGammas = []int{-4, -2, 0, 2, 4, 6, 8, 10}
	scanCosts  = []int{0, 3, 6, 9}
	// climbSteps begins with the ways that the best setting tends to move as rows are added.
	climbSteps = []latticePoint{{gamma: 1}, {cost: 2}, {cost: -2}, {gamma: -1}}
)

// quickSearch scans a coarse grid on a small sample. From its best point it
// climbs in finer steps, on samples that grow until they hold all rows.
func (t *tuner) quickSearch(ctx context.Context) (chosen *modelv1.Trial, trials []*modelv1.Trial, err error) {
	t.base.Tolerance = max(t.base.Tolerance, trialTolerance)
	l := newLattice(t.base, t.options)
	if err := t.overflow(l.setting(latticePoint{}).gamma); err != nil {
		return nil, nil, err
	}
	stages := t.stages(l)
	if err := t.open(ctx, t.scoredStructure(), t.foldsNeeded(), stages[0].sample); err != nil {
		return nil, nil, err
	}
	var start *latticePoint
	for _, s := range stages {
		t.resample(s.sample)
		winner, err := s.run(ctx, start)
		if err != nil {
			return nil, nil, err
		}
		start, chosen = &winner.latticePoint, winner.Trial
		for _, v := range s.visits {
			trials = append(trials, v.Trial)
		}
	}
	return chosen, trials, nil
}

// scoredStructure swaps the votes of many classes for the DAG walk, which has
// the same machines and nearly the same answers.
func (t *tuner) scoredStructure() string {
	if t.options.Structure == train.OneVsOne && len(t.base.Classes) > mostVotingClasses {
		return train.OneVsOneDAG
	}
	return t.options.Structure
}

// stages plans the search and announces its most trials.
func (t *tuner) stages(l lattice) (stages []*stage) {
	budget := len(scanGammas)*len(scanCosts) + firstClimb
	steps, effort := 0, 0.0
	for _, sample := range sampleSizes(t.base.X.Rows, len(t.base.Classes)) {
		// The one more is for the consensus.
		s := &stage{tuner: t, lattice: l, sample: sample, trialsLeft: budget + 1}
		steps, effort = steps+s.trialsLeft, effort+float64(s.trialsLeft)*train.EffortOf(sample)
		stages, budget = append(stages, s), laterClimb
	}
	t.base.Progress.Begin(train.PhaseTuning, steps, effort)
	return stages
}

// sampleSizes rise in equal ratios from a small sample to all rows.
func sampleSizes(rows, classes int) []int {
	first := max(leastSample, leastSamplePerClass*classes)
	if rows < 2*first {
		return []int{rows}
	}
	ratio := float64(rows) / float64(first)
	growths := max(math.Round(math.Log(ratio)/math.Log(sampleGrowth)), 1)
	var sizes []int
	for i := range int(growths) {
		sizes = append(sizes, int(float64(first)*math.Pow(ratio, float64(i)/growths)))
	}
	return append(sizes, rows)
}

// foldsNeeded is how many folds hold out enough rows.
func (v *validation) foldsNeeded() int {
	return min(int(math.Ceil(enoughHeldOut/v.rowsPerFold)), v.deck.folds)
}

// run searches one sample, from a start or else from a scan.
func (s *stage) run(ctx context.Context, start *latticePoint) (winner visit, err error) {
	if start == nil {
		err = s.scan(ctx)
	} else {
		_, err = s.visit(ctx, *start, nil)
	}
	if err != nil {
		return visit{}, err
	}
	if err := s.climb(ctx); err != nil {
		return visit{}, err
	}
	defer func() {
		s.spend(s.trialsLeft)
		s.solved = nil
	}()
	return s.settle(ctx)
}

// scan tries coarse gammas from low to high, until they are plainly too high.
func (s *stage) scan(ctx context.Context) error {
	gammas := scanGammas
	if s.lattice.gamma != nil {
		gammas = []int{0}
	}
	for _, gamma := range gammas {
		score, err := s.scanCosts(ctx, gamma)
		if err != nil {
			return err
		}
		if gamma > 0 && score < s.best.Score-hopeless*s.standardError() {
			break
		}
	}
	s.spend(s.trialsLeft - firstClimb - 1)
	return nil
}

// scanCosts raises the cost for as long as that changes the model and does no
// harm, and returns the best score on the way.
func (s *stage) scanCosts(ctx context.Context, gamma int) (score float64, err error) {
	var last *trial
	for _, cost := range scanCosts {
		t, err := s.visit(ctx, latticePoint{cost, gamma}, last)
		if t == nil {
			return score, err
		}
		score = max(score, t.Score)
		if t.CutShort || t.Score < score || last != nil && compareTrials(t.Trial, last.Trial) == 0 {
			break
		}
		last = t
	}
	return score, nil
}

// climb follows each step for as long as it helps, until none does or the trials run out.
func (s *stage) climb(ctx context.Context) error {
	for step, failed := 0, 0; failed < len(climbSteps) && s.trialsLeft > 1; {
		from := s.best
		if _, err := s.visit(ctx, from.plus(climbSteps[step]), s.solved); err != nil {
			return err
		}
		if s.best != from {
			failed = 0
		} else {
			step, failed = (step+1)%len(climbSteps), failed+1
		}
	}
	return nil
}
