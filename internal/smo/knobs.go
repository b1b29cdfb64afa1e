package smo

import "sync/atomic"

// T holds the solver's settings.
var T = struct {
	Q, QWide, Steps, MinShrink, Nominal            int
	Fresh, MaxFresh, Inner, Whole, Shrink, Recheck float64
}{512, 256, 8, 128, 64 << 20, 0.5, 1, 0.1, 0, 0.6, 0}

// Stat counts rounds and kernel values.
var Stat [5]atomic.Int64
