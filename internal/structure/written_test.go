package structure

import (
	"strconv"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/problem"
)

func TestWrittenOutTrees(t *testing.T) {
	for _, c := range []struct {
		text    string
		classes []string
		want    string // by the classes' positions
	}{
		{"((bus,van),(opel,saab))", []string{"bus", "opel", "saab", "van"}, "((0,3),(1,2))"},
		{" ( red soil ,\r\n\t(grey soil, cotton crop) )\n", []string{"cotton crop", "grey soil", "red soil"}, "(2,(1,0))"},
		{`("a,b", ('(c)', "say ""d"""))`, []string{"(c)", "a,b", `say "d"`}, "(1,(0,2))"},
		{`(o'clock,'it''s')`, []string{"it's", "o'clock"}, "(1,0)"},
		{"(+1,(-1,2.0))", []string{"-1", "1", "2"}, "(1,(0,2))"},
		{"(猫,cafe\u0301)", []string{"caf\u00e9", "猫"}, "(1,0)"},
		{"(a,A)", []string{"A", "a"}, "(1,0)"},
	} {
		shape := examples{classes: c.classes}.design(t, c.text)
		if got := writeOut(shape, 0, func(class int32) string { return strconv.Itoa(int(class)) }); got != c.want {
			t.Errorf("%q gave %s, want %s", c.text, got, c.want)
		}
	}
}

func TestWrittenOutTreeErrors(t *testing.T) {
	for _, c := range []struct {
		text, want string
		needsData  bool
	}{
		{"(1,3)", `the tree is missing "2"`, true},
		{"(1,(2,猫))", `character 7: "猫" is not a class of the data, which has "1", "2", "3"`, true},
		{"(1,(2,+1))", `character 7: class "1" is repeated; it is already at character 2`, true},
		{"(猫,(2,猫))", `character 7: class "猫" is repeated; it is already at character 2`, false},
		{"(1,2,3)", `character 5: expected ")" but found ","; brackets hold exactly two sides`, false},
		{"((1),(2,3))", `character 4: expected "," but found ")"`, false},
		{"(1,(2,3)", `character 9: expected ")" but found the end`, false},
		{"(1,(2,3)))", `character 10: unexpected ")"`, false},
		{"(1,2),3", `character 6: unexpected ","; one pair of brackets goes around the whole tree`, false},
		{"(1,(,3))", `character 5: expected a class or "(" but found ","`, false},
		{`(1,("2,3))`, "character 5: this quote is never closed", false},
		{strings.Repeat("(", 1<<20), "character 10001: brackets nest deeper than the limit of 10000", false},
	} {
		_, err := Design(t.Context(), nil, c.text, kernel.Matrix{}, nil, []string{"1", "2", "3"})
		if problem.KindOf(err) != problem.Invalid || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q gave %v, want %s", c.text, err, c.want)
		}
		if err := Validate(c.text); (err == nil) != c.needsData {
			t.Errorf("without the data, %.20q gave %v", c.text, err)
		}
	}
}

func FuzzWrittenOutTree(f *testing.F) {
	e := examples{classes: []string{"1", `a "b"`, "c,d", "猫"}}
	f.Add(`((+1,猫),("a ""b""", 'c,d'))`)
	f.Add(`(a "b",(1,(`)
	f.Fuzz(func(t *testing.T, text string) {
		if !isWrittenOut(text) {
			return
		}
		if _, err := Design(t.Context(), nil, text, e.x, e.class, e.classes); err != nil {
			if problem.KindOf(err) != problem.Invalid {
				t.Fatalf("an error of the wrong kind: %v", err)
			}
			return
		}
		again := writeOut(e.design(t, text), 0, func(class int32) string { return "'" + e.classes[class] + "'" })
		if got, want := e.draw(t, again), e.draw(t, text); got != want {
			t.Fatalf("written out again, %s became %s", want, got)
		}
	})
}
