package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

func TestClasses(t *testing.T) {
	for labels, want := range map[string]string{
		"b, a ,b":                               "[a b] [1 0 1]",
		"café,cafe\u0301,A,a":                   "[A a café] [2 2 0 1]",
		"1,1.0,+1,-1,-0,1.000e+01":              "[-1 0 1 10] [2 2 2 0 1 3]",
		"01,1":                                  "[01 1] [0 1]",
		"1.1,1.10,1.1":                          "[1.1 1.10] [0 1 0]",
		"1E3,1000":                              "[1000 1E3] [1 0]",
		"9007199254740993,9007199254740992.000": "[9007199254740992 9007199254740993] [1 0]",
	} {
		classes, ids, err := table.Classes(strings.Split(labels, ","), table.Limits{})
		if got := fmt.Sprint(classes, ids); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", labels, got, err, want)
		}
	}
}

func TestRefusedLabels(t *testing.T) {
	for _, c := range []struct {
		labels []string
		want   string
	}{
		{nil, "no labels"},
		{[]string{"a", " "}, "row 2 has no label"},
		{[]string{"1", "1.0"}, "at least two classes"},
	} {
		_, _, err := table.Classes(c.labels, table.Limits{})
		checkError(t, err, problem.Invalid, c.want)
	}
	_, _, err := table.Classes([]string{"a", "b", "c"}, table.Limits{Classes: 2})
	checkError(t, err, problem.Limit, "3 classes, over the limit of 2")
}

func TestClassMatcher(t *testing.T) {
	for _, c := range []struct{ classes, label, want string }{
		{"1,2", "2.0", "2"}, {"-1,1", " +1", "1"}, {"1,2", "02", ""}, {"01,1", "1.0", ""},
		{"a,café", "cafe\u0301", "café"}, {"a,b", "A", ""}, {"false,true", "TRUE", "true"}, {"False,True", "false", "False"},
	} {
		classes, got := strings.Split(c.classes, ","), ""
		if class, ok := table.ClassMatcher(classes)(c.label); ok {
			got = classes[class]
		}
		checkEqual(t, got, c.want)
	}
}

func TestLabelWarnings(t *testing.T) {
	checkEqual(t, table.LabelWarnings([]string{"a", "b"}), nil)
	checkEqual(t, table.LabelWarnings([]string{"Van", "bus", "van"}),
		[]string{`the labels "Van", "van" differ only in case, and are kept as different classes`})
}
