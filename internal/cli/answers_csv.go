package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/svmtree/svmtree/internal/report"
	"github.com/svmtree/svmtree/internal/tablefile"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// The significant digits of a membership, and of the numbers in a trace.
const (
	membershipDigits = 6
	traceDigits      = 4
)

// csvAnswers writes a header and then exactly one line for each row.
type csvAnswers struct {
	answerShape
	classes []string
	labels  labelSet
	steps   []byte // scratch for a trace
}

func newCSVAnswers(classes []string, shape answerShape) *csvAnswers {
	return &csvAnswers{answerShape: shape, classes: classes, labels: escapeLabels(classes, appendCell)}
}

// appendCell writes text so that neither a terminal nor a spreadsheet acts on
// it. Semicolons are quoted too, as many locales split on them.
func appendCell(out []byte, text string) []byte {
	text = tablefile.GuardCell(report.Printable(text))
	if !strings.ContainsAny(text, `,;"`) {
		return append(out, text...)
	}
	out = append(out, '"')
	out = append(out, strings.ReplaceAll(text, `"`, `""`)...)
	return append(out, '"')
}

// appendShare writes a usual membership or probability as whole millionths, in
// under half the time that strconv takes (BenchmarkAnswers).
func appendShare(out []byte, share float64) []byte {
	if usual := share >= 0.1 && share < 0.999999; !usual {
		return appendNumber(out, share, membershipDigits)
	}
	out = strconv.AppendInt(append(out, "0."...), int64(math.RoundToEven(share*1e6)), 10)
	for out[len(out)-1] == '0' {
		out = out[:len(out)-1]
	}
	return out
}

func (c *csvAnswers) appendStart(out []byte) []byte {
	names := []string{"label", "membership"}
	if c.uncertain {
		names = append(names, "uncertain", "out_of_range")
	}
	for rank := 2; rank <= c.topK; rank++ {
		names = append(names, fmt.Sprint("label_", rank), fmt.Sprint("membership_", rank))
	}
	if c.trace {
		names = append(names, "trace")
	}
	for i := 0; c.probabilities && i < len(c.classes); i++ {
		names = append(names, "p_"+c.classes[i])
	}
	for rank := range c.reasons {
		names = append(names, fmt.Sprint("reason_", rank+1))
	}
	const cause = "out_of_range_cause"
	for _, name := range c.kept {
		// Under a repeated name, a reader would take a kept label for the answer.
		for slices.Contains(names, name) || c.uncertain && name == cause {
			name = "input_" + name
		}
		names = append(names, name)
	}
	if c.uncertain {
		names = append(names, cause)
	}
	for _, name := range names {
		out = append(appendCell(out, name), ',')
	}
	return append(out[:len(out)-1], '\n')
}

func (c *csvAnswers) appendRows(out []byte, answers *svmtreev1.PackedPredictions, kept [][]string) []byte {
	causes := causeReader{answers: answers}
	for row, class := range answers.GetClassIndices() {
		out = append(append(out, c.labels.byIndex[class]...), ',')
		out = appendShare(out, answers.Memberships[row])
		if c.uncertain {
			out = strconv.AppendBool(append(out, ','), answers.Uncertain[row])
			out = strconv.AppendBool(append(out, ','), answers.OutOfRange[row])
		}
		if c.topK > 1 {
			out = c.appendRunnersUp(out, detailOf(answers, row).GetRunnersUp())
		}
		if c.trace {
			c.steps = appendSteps(c.steps[:0], detailOf(answers, row).GetTrace())
			out = appendCell(append(out, ','), string(c.steps))
		}
		if c.probabilities {
			for _, p := range answers.Probabilities[row*len(c.classes):][:len(c.classes)] {
				out = appendShare(append(out, ','), p)
			}
		}
		if c.reasons > 0 {
			out = c.appendReasons(out, detailOf(answers, row).GetReasons())
		}
		for _, column := range kept {
			out = appendCell(append(out, ','), column[row])
		}
		if c.uncertain {
			if out = append(out, ','); answers.OutOfRange[row] {
				out = appendCell(out, describeCause(causes.next()))
			}
		}
		out = append(out, '\n')
	}
	return out
}

func (c *csvAnswers) appendRunnersUp(out []byte, runnersUp []*svmtreev1.Candidate) []byte {
	for _, candidate := range runnersUp {
		out = append(append(out, ','), c.labels.byName[candidate.GetLabel()]...)
		out = appendShare(append(out, ','), candidate.GetMembership())
	}
	for range c.topK - 1 - len(runnersUp) {
		out = append(out, ",,"...)
	}
	return out
}

// appendReasons writes cells such as "amount (+0.83)" and "review: refund (+0.41)".
func (c *csvAnswers) appendReasons(out []byte, reasons []*svmtreev1.Reason) []byte {
	for _, reason := range reasons {
		name := reason.GetColumn()
		if reason.GetWord() != "" {
			name += ": " + reason.GetWord()
		}
		out = appendCell(append(out, ','), fmt.Sprintf("%s (%+.2f)", name, reason.GetPush()))
	}
	return append(out, strings.Repeat(",", max(c.reasons-len(reasons), 0))...)
}

// appendSteps writes "node 0: f=0.5 left=0.75 right=0.25 | bus vs van: ...".
func appendSteps(out []byte, steps []*svmtreev1.Step) []byte {
	for i, step := range steps {
		if i > 0 {
			out = append(out, " | "...)
		}
		if step.Node != nil {
			out = strconv.AppendInt(append(out, "node "...), int64(step.GetNode()), 10)
		} else {
			out = append(append(out, step.GetLeftLabel()...), " vs "...)
			out = append(out, cmp.Or(step.GetRightLabel(), "rest")...)
		}
		out = appendNumber(append(out, ": f="...), step.GetDecisionValue(), traceDigits)
		out = appendNumber(append(out, " left="...), step.GetLeft(), traceDigits)
		out = appendNumber(append(out, " right="...), step.GetRight(), traceDigits)
	}
	return out
}

func (*csvAnswers) appendEnd(out []byte, _ tally) []byte { return out }
