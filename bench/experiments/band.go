package main

import (
	"context"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/examples/data"
)

const bandSplits = 20

var routings = []string{"hard", "membership", "piecewise"}

// band is the first published experiment: a distance tree on two thirds of each
// Vehicle class. The publication tests on all rows, training rows included.
func (l *lab) band(ctx context.Context) error {
	all, _, err := readWhole(data.Vehicle)
	if err != nil {
		return err
	}
	markdown.Header("C, gamma", "tested on", "hard", "membership", "piecewise", "membership over hard")
	for _, setting := range []struct {
		name  string
		flags []string
	}{{"tuned on the training rows", textbook}, {"512, 1/8", fixed(512, 1.0/8)}, {"1, 1/18", fixed(1, 1.0/18)}} {
		for _, testedOn := range []string{"all rows", "held-out rows"} {
			accuracy := map[string]series{}
			for seed := range bandSplits {
				trainRows, testRows := all.split(2.0/3, seed)
				if testedOn == "all rows" {
					testRows = all
				}
				result, err := l.compare(ctx, trainRows, testRows, append([]string{"--structure=distance"}, setting.flags...)...)
				if err != nil {
					return err
				}
				for _, routing := range routings {
					accuracy[routing] = append(accuracy[routing], result.under(routing).Accuracy)
				}
			}
			hard, membership := accuracy["hard"], accuracy["membership"]
			markdown.Line(setting.name, testedOn, hard.String(), membership.String(), accuracy["piecewise"].String(), membership.over(hard))
		}
	}
	return nil
}
