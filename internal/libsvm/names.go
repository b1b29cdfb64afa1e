package libsvm

import (
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Names is what LIBSVM's and LIBLINEAR's formats cannot hold.
type Names struct {
	Features  []string // one for each, or none
	Classes   []string // of the labels 0, 1, 2 and so on
	LabelType string
}

// Apply gives the names to a model that Import has converted.
func (n Names) Apply(m *model.Model) error {
	if len(m.TieOrder) == 0 || m.Training.GetRows() > 0 {
		return problem.Invalid.Errorf("names go only with a LIBSVM or LIBLINEAR model; an svmtree model holds its own")
	}
	if err := n.nameFeatures(m); err != nil {
		return err
	}
	return n.nameClasses(m)
}

func (n Names) nameFeatures(m *model.Model) (err error) {
	schema := proto.CloneOf(m.Schema.Proto())
	if len(n.Features) > 0 && len(n.Features) != len(schema.GetFeatures()) {
		return problem.Invalid.Errorf("there are %d names for the model's %d features", len(n.Features), len(schema.GetFeatures()))
	}
	for j, name := range n.Features {
		schema.Features[j].Name = table.Normalise(name)
	}
	schema.Reading = &modelv1.Reading{LabelType: n.LabelType}
	m.Schema, err = features.SchemaFromProto(schema)
	return err
}

// nameClasses also renumbers the classes, which a model keeps sorted.
func (n Names) nameClasses(m *model.Model) error {
	names, classOfLabel, err := table.Classes(n.Classes, table.Limits{})
	if err != nil || len(names) != len(n.Classes) || len(names) != len(m.Classes) {
		return problem.Invalid.Errorf("the model's %d classes need as many names, all different and none blank", len(m.Classes))
	}
	moved := make([]int32, len(names))
	for class, text := range m.Classes {
		label, err := strconv.Atoi(text)
		if err != nil || label < 0 || label >= len(names) {
			return problem.Invalid.Errorf("to take names, the model's labels must count from 0")
		}
		moved[class] = classOfLabel[label]
	}
	m.Classes = names
	for i, class := range m.TieOrder {
		m.TieOrder[i] = moved[class]
	}
	for i := range m.Pairs {
		pair := &m.Pairs[i]
		pair.Left, pair.Right = moved[pair.Left], moved[pair.Right]
	}
	for class, machine := range slices.Clone(m.Machines) {
		m.Machines[moved[class]] = machine
	}
	return m.Validate()
}
