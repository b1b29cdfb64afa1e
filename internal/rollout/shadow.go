package rollout

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
)

const (
	// waitingBytes bounds the calls that wait to be compared; later ones are skipped.
	waitingBytes = 16 << 20
	// The comparer works on a few rows at a time, and rests for three times as long
	// as it has worked, so that it takes at most a quarter of one core.
	rowsAtOnce = 64
	workSlice  = 2 * time.Millisecond
	restFactor = 3
	// It polls, since waking it would cost the caller a lock.
	comparerPoll = 50 * time.Millisecond
)

// Comparer counts how often the two versions of a split or shadow disagree. It
// gives each call's rows to the version that did not answer, in the background.
type Comparer struct {
	waiting atomic.Pointer[answered] // a stack, which needs no lock
	bytes   atomic.Int64
	skipped atomic.Int64

	mu      sync.Mutex // not taken by calls
	tallies map[pairKey]Tally
}

type pairKey struct {
	name               string
	version, candidate int32
}

// Tally counts the rows that both versions of a pair were given.
type Tally struct {
	Name               string
	Version, Candidate int32
	// Refused counts the rows that one version answered and the other refused.
	Agreed, Disagreed, Refused int64
}

// answered is a call that one version of a pair has answered.
type answered struct {
	pair    *registry.Pair
	by      *registry.Loaded
	rows    *table.Table
	classes []int32
	options routing.Options
	bytes   int64
	next    *answered
}

// Add queues a call that by has answered. It never waits, and keeps rows and
// classes, which must not change afterwards.
func (c *Comparer) Add(pair *registry.Pair, by *registry.Loaded, rows *table.Table, classes []int32, options routing.Options) {
	size := heldBytes(rows)
	if before := c.bytes.Add(size) - size; before >= waitingBytes {
		c.bytes.Add(-size)
		c.skipped.Add(int64(rows.Rows))
		return
	}
	call := &answered{pair: pair, by: by, rows: rows, classes: classes, options: options, bytes: size}
	for call.next = c.waiting.Load(); !c.waiting.CompareAndSwap(call.next, call); {
		call.next = c.waiting.Load()
	}
}

func heldBytes(t *table.Table) int64 {
	const perCall, perColumn, perString = 512, 96, 16
	size := perCall + 8*len(t.Values) + 16*t.Rows
	if t.Sparse != nil {
		size += 12 * len(t.Sparse.Values)
	}
	addStrings := func(strings ...string) {
		for _, s := range strings {
			size += perString + len(s)
		}
	}
	addStrings(t.Labels...)
	for j := range t.Columns {
		size += perColumn + len(t.Columns[j].Name)
		addStrings(t.Columns[j].Categories...)
	}
	return int64(size)
}

// run compares the waiting calls until ctx ends.
func (c *Comparer) run(ctx context.Context) {
	for sleep(ctx, comparerPoll) {
		rested := time.Now()
		for call := c.waiting.Swap(nil); call != nil; call = call.next {
			for first := 0; first < call.rows.Rows; first += rowsAtOnce {
				c.count(call.compare(ctx, first, min(rowsAtOnce, call.rows.Rows-first)))
				if worked := time.Since(rested); worked > workSlice {
					if !sleep(ctx, restFactor*worked) {
						return
					}
					rested = time.Now()
				}
			}
			c.bytes.Add(-call.bytes)
		}
	}
}

func (a *answered) compare(ctx context.Context, first, count int) Tally {
	tally := Tally{Name: a.by.Name, Version: a.pair.Live.Version, Candidate: a.pair.Candidate.Version}
	other := a.pair.Candidate
	if other == a.by {
		other = a.pair.Live
	}
	result, err := a.classify(ctx, other, first, count)
	if err != nil {
		tally.Refused = int64(count)
		return tally
	}
	for i, class := range result.Class {
		if other.Model.Classes[class] == a.by.Model.Classes[a.classes[first+i]] {
			tally.Agreed++
		} else {
			tally.Disagreed++
		}
	}
	return tally
}

func (a *answered) classify(ctx context.Context, with *registry.Loaded, first, count int) (_ *routing.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil { // a version on trial must not end the process
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	rows := a.rows
	if count < rows.Rows {
		part := make([]int32, count)
		for i := range part {
			part[i] = int32(first + i)
		}
		rows = rows.Select(part)
	}
	options := routing.Options{Rule: a.options.Rule, Band: a.options.Band}
	for _, threshold := range a.options.Thresholds {
		if class := slices.Index(with.Model.Classes, a.by.Model.Classes[threshold.Class]); class >= 0 {
			options.Thresholds = append(options.Thresholds, routing.Threshold{Class: int32(class), Probability: threshold.Probability})
		}
	}
	return with.Classifier.Classify(ctx, rows, options)
}

func (c *Comparer) count(more Tally) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := pairKey{more.Name, more.Version, more.Candidate}
	if tally, ok := c.tallies[key]; ok {
		more.Agreed, more.Disagreed, more.Refused = more.Agreed+tally.Agreed, more.Disagreed+tally.Disagreed, more.Refused+tally.Refused
	} else if c.tallies == nil {
		c.tallies = map[pairKey]Tally{}
	}
	c.tallies[key] = more
}

// follow keeps a tally for each of these splits, from zero, and for no other.
func (c *Comparer) follow(splits []store.Split) (tallies []Tally) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := make(map[pairKey]Tally, len(splits))
	for _, split := range splits {
		key := pairKey{split.Alias.Name, split.Version.Number, split.Candidate.Number}
		if _, shared := kept[key]; !shared {
			tally := c.tallies[key]
			tally.Name, tally.Version, tally.Candidate = key.name, key.version, key.candidate
			kept[key], tallies = tally, append(tallies, tally)
		}
	}
	c.tallies = kept
	return tallies
}

// Tallies returns the counts of each split and shadow, and the rows of all that
// went uncompared because too many were waiting.
func (m *Manager) Tallies() (tallies []Tally, skipped int64) {
	return m.Comparer.follow(m.Registry.LastCatalog().Splits), m.Comparer.skipped.Load()
}
