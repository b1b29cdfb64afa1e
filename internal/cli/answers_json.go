package cli

import (
	"fmt"
	"math"
	"strconv"

	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// jsonAnswers streams one object, with a line for each prediction. The totals
// come last, so output that was cut short does not parse. encoding/json takes
// five times as long (BenchmarkAnswers), which is more than a small model does.
type jsonAnswers struct {
	answerShape
	model     *svmtreev1.Model
	labels    labelSet
	keptNames labelSet
	separator string // what precedes the next prediction
}

func newJSONAnswers(model *svmtreev1.Model, shape answerShape) *jsonAnswers {
	return &jsonAnswers{
		answerShape: shape,
		model:       model,
		labels:      escapeLabels(model.GetSummary().GetClasses(), appendJSONString),
		keptNames:   escapeLabels(shape.kept, appendJSONString),
		separator:   "\n",
	}
}

func (j *jsonAnswers) appendStart(out []byte) []byte {
	return fmt.Appendf(out, `{"model":%s,"version":%d,"predictions":[`, appendJSONString(nil, j.model.GetName()), j.model.GetVersion())
}

func (j *jsonAnswers) appendRows(out []byte, answers *svmtreev1.PackedPredictions, kept [][]string) []byte {
	causes := causeReader{answers: answers}
	for row, class := range answers.GetClassIndices() {
		out = appendCandidate(append(out, j.separator...), j.labels.byIndex[class], answers.Memberships[row])
		j.separator = ",\n"
		out = strconv.AppendBool(append(out, `,"uncertain":`...), answers.Uncertain[row])
		out = strconv.AppendBool(append(out, `,"out_of_range":`...), answers.OutOfRange[row])
		if answers.OutOfRange[row] {
			cause := causes.next()
			out = appendJSONString(append(out, `,"out_of_range_cause":{"column":`...), cause.GetColumn())
			out = append(appendJSONString(append(out, `,"reason":`...), cause.GetReason()), '}')
		}
		if j.probabilities {
			out = j.appendProbabilities(out, answers.Probabilities[row*len(j.labels.byIndex):])
		}
		if j.reasons > 0 {
			out = appendJSONReasons(out, detailOf(answers, row).GetReasons())
		}
		if j.topK > 1 {
			out = append(out, `,"runners_up":[`...)
			for _, candidate := range detailOf(answers, row).GetRunnersUp() {
				out = append(appendCandidate(out, j.labels.byName[candidate.GetLabel()], candidate.GetMembership()), "},"...)
			}
			out = closeWith(out, ']')
		}
		if j.trace {
			out = append(out, `,"trace":[`...)
			for _, step := range detailOf(answers, row).GetTrace() {
				out = append(j.appendStep(out, step), ',')
			}
			out = closeWith(out, ']')
		}
		if len(kept) > 0 {
			out = append(out, `,"keep":{`...)
			for i, column := range kept {
				out = append(append(out, j.keptNames.byIndex[i]...), ':')
				out = append(appendJSONString(out, column[row]), ',')
			}
			out = closeWith(out, '}')
		}
		out = append(out, '}')
	}
	return out
}

func (j *jsonAnswers) appendProbabilities(out []byte, probabilities []float64) []byte {
	out = append(out, `,"probabilities":{`...)
	for class, label := range j.labels.byIndex {
		out = append(appendJSONNumber(append(append(out, label...), ':'), probabilities[class]), ',')
	}
	return closeWith(out, '}')
}

func appendJSONReasons(out []byte, reasons []*svmtreev1.Reason) []byte {
	out = append(out, `,"reasons":[`...)
	for _, reason := range reasons {
		out = appendJSONString(append(out, `{"column":`...), reason.GetColumn())
		if reason.GetWord() != "" {
			out = appendJSONString(append(out, `,"word":`...), reason.GetWord())
		}
		out = append(appendJSONNumber(append(out, `,"push":`...), reason.GetPush()), "},"...)
	}
	return closeWith(out, ']')
}

// closeWith ends a list or an object, in place of its last comma.
func closeWith(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

// appendCandidate leaves the object open.
func appendCandidate(out, label []byte, membership float64) []byte {
	out = append(append(out, `{"label":`...), label...)
	return appendJSONNumber(append(out, `,"membership":`...), membership)
}

func (j *jsonAnswers) appendStep(out []byte, step *svmtreev1.Step) []byte {
	if step.Node != nil {
		out = strconv.AppendInt(append(out, `{"node":`...), int64(step.GetNode()), 10)
	} else {
		out = append(append(out, `{"node":null,"left_label":`...), j.labels.byName[step.GetLeftLabel()]...)
		if right, ok := j.labels.byName[step.GetRightLabel()]; ok {
			out = append(append(out, `,"right_label":`...), right...)
		}
	}
	out = appendJSONNumber(append(out, `,"decision_value":`...), step.GetDecisionValue())
	out = appendJSONNumber(append(out, `,"left":`...), step.GetLeft())
	out = appendJSONNumber(append(out, `,"right":`...), step.GetRight())
	return append(out, '}')
}

func appendJSONNumber(out []byte, value float64) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return append(out, "null"...)
	}
	return appendNumber(out, value, allDigits)
}

func (*jsonAnswers) appendEnd(out []byte, t tally) []byte {
	return fmt.Appendf(out, "\n"+`],"rows":%d,"uncertain_rows":%d,"out_of_range_rows":%d}`+"\n", t.rows, t.uncertain, t.outOfRange)
}
