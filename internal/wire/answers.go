package wire

import (
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/routing"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Reply puts a result in the form that its request came in. They share memory.
func Reply(request *svmtreev1.ClassifyRequest, m *model.Model, version int32, result *routing.Result) *svmtreev1.ClassifyResponse {
	a := answers{Result: result, classes: m.Classes, minMembership: request.GetMinMembership()}
	if request.GetProbabilities() {
		a.probabilities = result.Probabilities
	}
	reply := &svmtreev1.ClassifyResponse{Version: version}
	if request.GetPacked() != nil {
		reply.Packed = a.packed()
		return reply
	}
	if reply.Predictions = a.predictions(); a.probabilities != nil {
		reply.Classes = m.Classes
	}
	return reply
}

// answers turns a routing result into the messages of a reply.
type answers struct {
	*routing.Result
	classes       []string
	minMembership float64
	probabilities []float64 // nil unless asked for
}

func (a answers) predictions() []*svmtreev1.Prediction {
	predictions := Messages[svmtreev1.Prediction](len(a.Class))
	for row, p := range predictions {
		p.Label, p.Membership = a.classes[a.Class[row]], a.Membership[row]
		p.OutOfRange, p.Uncertain = a.OutOfRange[row], a.uncertain(row)
		p.RunnersUp, p.Trace, p.Reasons = a.runnersUp(row), a.trace(row), a.reasons(row)
		if a.probabilities != nil {
			p.Probabilities = a.probabilities[row*len(a.classes):][:len(a.classes)]
		}
	}
	causes, indices := a.causes()
	for i, mark := range a.Marks {
		predictions[mark.Row].OutOfRangeCause = causes[indices[i]]
	}
	return predictions
}

func (a answers) packed() *svmtreev1.PackedPredictions {
	packed := &svmtreev1.PackedPredictions{
		Classes:       a.classes,
		ClassIndices:  a.Class,
		Memberships:   a.Membership,
		OutOfRange:    a.OutOfRange,
		Uncertain:     a.OutOfRange,
		Probabilities: a.probabilities,
	}
	packed.OutOfRangeCauses, packed.OutOfRangeCauseIndices = a.causes()
	if a.minMembership > 0 {
		packed.Uncertain = make([]bool, len(a.Class))
		for row := range packed.Uncertain {
			packed.Uncertain[row] = a.uncertain(row)
		}
	}
	if a.RunnersUp != nil || a.Trace != nil || a.Reasons != nil {
		packed.Details = Messages[svmtreev1.RowDetail](len(a.Class))
		for row, detail := range packed.Details {
			detail.RunnersUp, detail.Trace, detail.Reasons = a.runnersUp(row), a.trace(row), a.reasons(row)
		}
	}
	return packed
}

func (a answers) uncertain(row int) bool {
	return a.OutOfRange[row] || a.Membership[row] < a.minMembership
}

func (a answers) runnersUp(row int) []*svmtreev1.Candidate {
	if a.RunnersUp == nil {
		return nil
	}
	candidates := Messages[svmtreev1.Candidate](len(a.RunnersUp[row]))
	for i, candidate := range a.RunnersUp[row] {
		candidates[i].Label, candidates[i].Membership = a.classes[candidate.Class], candidate.Membership
	}
	return candidates
}

func (a answers) trace(row int) []*svmtreev1.Step {
	if a.Trace == nil {
		return nil
	}
	steps := Messages[svmtreev1.Step](len(a.Trace[row]))
	for i, to := range steps {
		from := &a.Trace[row][i]
		to.DecisionValue, to.Left, to.Right = from.Decision, from.Left, from.Right
		if from.Node >= 0 {
			to.Node = &from.Node
		} else {
			to.LeftLabel, to.RightLabel = a.label(from.LeftClass), a.label(from.RightClass)
		}
	}
	return steps
}

func (a answers) reasons(row int) []*svmtreev1.Reason {
	if a.Reasons == nil {
		return nil
	}
	reasons := Messages[svmtreev1.Reason](len(a.Reasons[row]))
	for i, reason := range a.Reasons[row] {
		reasons[i].Column, reasons[i].Word, reasons[i].Push = reason.Column, reason.Word, reason.Push
	}
	return reasons
}

// causes returns the different causes among the marks, and each mark's.
func (a answers) causes() (causes []*svmtreev1.Cause, indices []int32) {
	known := map[[2]string]int32{}
	for _, mark := range a.Marks {
		key := [2]string{mark.Column, mark.Reason}
		index, met := known[key]
		if !met {
			index = int32(len(causes))
			known[key], causes = index, append(causes, &svmtreev1.Cause{Column: mark.Column, Reason: mark.Reason})
		}
		indices = append(indices, index)
	}
	return causes, indices
}

func (a answers) label(class int32) string {
	if class < 0 {
		return ""
	}
	return a.classes[class]
}

// Messages returns n empty messages in two allocations.
func Messages[Message any](n int) []*Message {
	block, pointers := make([]Message, n), make([]*Message, n)
	for i := range block {
		pointers[i] = &block[i]
	}
	return pointers
}
