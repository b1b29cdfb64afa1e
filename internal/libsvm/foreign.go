package libsvm

import (
	"bytes"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
)

const convertInPython = "svmtree never opens one, since that can run any code: load it in Python and give a scikit-learn SVM to the svmtree package, which converts it"

// refuseForeign names another program's model by its first bytes.
func refuseForeign(start []byte) error {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) })
	}
	switch {
	case starts("\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05", "ccopy_r"):
		return problem.Invalid.Errorf("this is a Python pickle or joblib file; %s", convertInPython)
	case starts("\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda"): // zlib, joblib's default compression
		return problem.Invalid.Errorf("this is a compressed joblib file, which holds a Python pickle; %s", convertInPython)
	case starts("BZh", "\xfd7zXZ", "\x5d\x00\x00", "\x04\x22\x4d\x18", "PK\x03\x04"):
		return problem.Invalid.Errorf("this file is compressed, and not with gzip: unpack it first. If it is a joblib or skops file, %s", convertInPython)
	case len(start) > 2 && start[0] == 0x08 && start[1] < 0x20 && start[2]&7 == 2: // protobuf: a small ir_version, then text or a message
		return problem.Invalid.Errorf("this is an ONNX model, which svmtree does not read; convert the scikit-learn SVM that it was made from with the svmtree Python package")
	}
	return nil
}
