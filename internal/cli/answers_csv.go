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
	labels labelSet
	steps  []byte // scratch for a trace
}

func newCSVAnswers(classes []string, shape answerShape) *csvAnswers {
	return &csvAnswers{answerShape: shape, labels: escapeLabels(classes, appendCell)}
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

// appendMembership writes a usual membership as whole millionths, in under half
// the time that strconv takes (BenchmarkAnswers).
func appendMembership(out []byte, membership float64) []byte {
	if usual := membership >= 0.1 && membership < 0.999999; !usual {
		return appendNumber(out, membership, membershipDigits)
	}
	out = strconv.AppendInt(append(out, "0."...), int64(math.RoundToEven(membership*1e6)), 10)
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
	for _, name := range c.kept {
		// Under a repeated name, a reader would take a kept label for the answer.
		for slices.Contains(names, name) {
			name = "input_" + name
		}
		names = append(names, name)
	}
	for _, name := range names {
		out = append(appendCell(out, name), ',')
	}
	return append(out[:len(out)-1], '\n')
}

func (c *csvAnswers) appendRows(out []byte, answers *svmtreev1.PackedPredictions, kept [][]string) []byte {
	for row, class := range answers.GetClassIndices() {
		out = append(append(out, c.labels.byIndex[class]...), ',')
		out = appendMembership(out, answers.Memberships[row])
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
		for _, column := range kept {
			out = appendCell(append(out, ','), column[row])
		}
		out = append(out, '\n')
	}
	return out
}

func (c *csvAnswers) appendRunnersUp(out []byte, runnersUp []*svmtreev1.Candidate) []byte {
	for _, candidate := range runnersUp {
		out = append(append(out, ','), c.labels.byName[candidate.GetLabel()]...)
		out = appendMembership(append(out, ','), candidate.GetMembership())
	}
	for range c.topK - 1 - len(runnersUp) {
		out = append(out, ",,"...)
	}
	return out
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
