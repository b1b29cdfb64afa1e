package cli

import (
	"fmt"

	"github.com/svmtree/svmtree/internal/problem"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// describeFinding adds the flag that overrules a finding and, if lines knows it,
// the place in the file.
func describeFinding(f *modelv1.Finding, lines *lineIndex) string {
	text := f.GetMessage()
	if row := int(f.GetRow()); row > 0 && row <= lines.rows {
		text += fmt.Sprintf(" (see %v)", lines.locate(problem.Invalid.Errorf("%v", problem.Row(row-1))))
	}
	if f.GetOption() != "" {
		flag := asFlag(problem.Part{Option: f.GetOption()}).Text
		if f.GetColumn() != "" {
			flag += " " + shellQuote(f.GetColumn())
		}
		text += " (overrule with " + flag + ")"
	}
	return text
}
