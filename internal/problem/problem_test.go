package problem

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestNamesSurviveWrapping(t *testing.T) {
	cell := Invalid.Errorf("%q is in %v, %v: %w; see %v", "row 3", Row(2), Column{Name: "row 3"}, io.EOF, Option("scale"))
	both := Limit.Errorf("two faults: %w", errors.Join(cell, Invalid.Errorf("%[2]v and %[1]v", Column{Index: 4}, Row(0))))
	err := HeldOut(AfterRows(10, fmt.Errorf("gate: %w.", both))) //nolint:revive // text after the cause is the case

	const want = "gate: two faults: \"row 3\" is in row 13, column \"row 3\": EOF; see `scale`\nrow 11 and column 5."
	if err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
	if got := PartsOf(err).Named(); got != (Part{Row: 13, HeldOut: true, Column: "row 3", Option: "scale"}) {
		t.Errorf("it names %+v", got)
	}
	if KindOf(err) != Limit || !errors.Is(err, io.EOF) {
		t.Errorf("the kind is %v, or the cause is lost", KindOf(err))
	}
	if PartsOf(cell).Named().Row != 3 {
		t.Error("renumbering changed the original")
	}
}
