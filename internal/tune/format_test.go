package tune

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/examples/data"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestATextbookModelOfCleanNumbersKeepsTheFirstFormat(t *testing.T) {
	for scale, want := range map[modelv1.Scale]uint32{modelv1.Scale_SCALE_MINMAX: 1, modelv1.Scale_SCALE_RANK: 2} {
		m := fit(t, data.Vehicle.Train(), &options{Cost: new(1.0), Gamma: new(1.0), Scale: scale})
		var file modelv1.File
		encoded, err := m.Marshal()
		if err == nil {
			err = proto.Unmarshal(encoded, &file)
		}
		if err != nil || file.GetFormatVersion() != want {
			t.Errorf("%v: format %d, %v", scale, file.GetFormatVersion(), err)
		}
	}
}
