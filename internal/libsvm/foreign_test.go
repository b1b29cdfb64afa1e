package libsvm_test

import (
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/libsvm"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

func TestOtherProgramsModelsAreNamed(t *testing.T) {
	for start, name := range map[string]string{
		"\x80\x04\x95\x2a\x02\x00\x00":  "pickle or joblib",
		"ccopy_reg\n_reconstructor\n":   "pickle or joblib",
		"\x78\x5e\x6b\x60\x99\xaa":      "compressed joblib",
		"BZh31AY&SY":                    "unpack it",
		"\x08\x0a\x12\x08skl2onnx":      "ONNX",
		"x,y,label\n1,2,a\n3,4,b\n5,6,": "neither",
	} {
		_, err := libsvm.Import([]byte(start), nil, table.Limits{})
		if problem.KindOf(err) != problem.Invalid || !strings.Contains(err.Error(), name) {
			t.Errorf("%q: got %v, want it named %q", start, err, name)
		}
	}
}
