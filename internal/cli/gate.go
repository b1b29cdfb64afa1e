package cli

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/svmtree/svmtree/internal/evaluate"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func addGateFlags(cmd *cobra.Command, gate *svmtreev1.Gate) {
	// To the server 0 is no threshold at all, which it refuses.
	threshold := func(text string) (float64, error) {
		least, err := share(text)
		return max(least, math.SmallestNonzeroFloat64), err
	}
	recall := func(text string) (string, error) {
		equals := strings.LastIndex(text, "=")
		if equals < 1 {
			return "", errors.New("want a label and a recall, such as fault=0.8")
		}
		least, err := threshold(text[equals+1:])
		gate.MinRecall[strings.TrimSpace(text[:equals])] = least
		return text, err
	}
	gate.MinRecall = map[string]float64{}
	f := cmd.Flags()
	f.Var(into(&gate.MinAccuracy, threshold), "min-accuracy", "a score `A`, from 0 to 1, in the --metric")
	f.Var(into(new(string), recall), "min-recall", "a class's recall, as `LABEL=R`; may be repeated")
	f.BoolVar(&gate.NoWorseThanLive, "no-worse-than-live", false, "the live version's score, or more")
}

func describeScore(metric modelv1.TuneMetric, score float64) string {
	return fmt.Sprintf("%s %.2f%%", evaluate.MetricName(metric), 100*score)
}

func (a *app) printGate(job *svmtreev1.Job) {
	switch gate := job.GetGate(); {
	case gate != nil && gate.LiveScore != nil:
		a.printField("Gate", "passed with %s, against the live version's %.2f%%", describeScore(gate.GetMetric(), gate.GetScore()), 100*gate.GetLiveScore())
	case gate != nil:
		a.printField("Gate", "passed with %s", describeScore(gate.GetMetric(), gate.GetScore()))
	case job.GateAccuracy != nil:
		a.printField("Gate", "passed with accuracy %.2f%%", 100*job.GetGateAccuracy())
	}
}
