package main

import (
	"fmt"
	"math"
)

// series is an accuracy, from 0 to 1, on each of several splits.
type series []float64

func (s series) mean() (mean float64) {
	for _, value := range s {
		mean += value / float64(len(s))
	}
	return mean
}

func (s series) String() string { return points(s.mean()) }

// over is the mean gain on another series of the same splits, with its standard error.
func (s series) over(other series) string {
	gain, squares := s.mean()-other.mean(), 0.0
	for i := range s {
		deviation := s[i] - other[i] - gain
		squares += deviation * deviation
	}
	n := float64(len(s))
	return fmt.Sprintf("%+.2f ± %.2f", 100*gain, 100*math.Sqrt(squares/(n-1)/n))
}

func points(share float64) string { return fmt.Sprintf("%.2f", 100*share) }
