package tablefile_test

import (
	"testing"
)

func TestChoosingColumns(t *testing.T) {
	const file = "id,kind,a,w,b\n7,x,1,0.5,2\n9,y,3,2,4\n"
	checkReadings(t, []reading{
		{"by name", file, options{Label: "Kind", Weight: "w", Ignore: []string{"id"}}, "a|b>kind: 1 2>x*0.5; 3 4>y*2"},
		{"by number", withoutHeader(file), options{Label: "2", Ignore: []string{"1", "4"}}, "column 3|column 5>column 2: 1 2>x; 3 4>y"},
		{"a list", file, options{Ignore: []string{"id,w"}, Label: "kind"}, "a|b>kind: 1 2>x; 3 4>y"},
		{"a name with a comma", "a;b;a,b;class\n1;2;3;x\n", options{Ignore: []string{"a,b"}}, "a|b>class: 1 2>x"},
		{"the last that is left", file, options{Ignore: []string{"a", "b"}, Weight: "w"}, "id>kind: 7>x*0.5; 9>y*2"},
	})
	checkRefusals(t, []reading{
		{"unknown", file, options{Ignore: []string{"z"}}, `--ignore: missing column "z"; the file has "id"`},
		{"a name without a header", withoutHeader(file), options{Label: "kind"}, "number from 1 to 5"},
		{"missing weight", swap(file, "0.5", ""), options{Weight: "w"}, "line 2, column 4…missing weight"},
	})
}

func TestMatchingByName(t *testing.T) {
	const training = "kind,Max,max,doors\nx,1,2,two\ny,3,4,4\nx,1,2,five\n"
	model := func(o options) options { return against(t, training, options{Label: "kind"}, o) }
	checkReadings(t, []reading{
		{"any order", "note, DOORS ,max,Max\nhi,two,2,1\n", model(options{}), "Max|max|doors>: 1 2 two"},
		{"text that looks like numbers", "Max,max,doors\n1,2,4\n3,4,04\n", model(options{}), "1 2 4; 3 4 04"},
		{"labels are not read", "Max,max,doors,kind\n1,2,two,\n", model(options{}), ">: 1 2 two"},
		{"the remembered label", "Max,KIND,max,doors,z\n1,y,2,two,5\n", model(options{NeedLabels: true}), "1 2 two>y"},
		{"another label", "Max,max,doors,kind,z\n1,2,two,x,y\n", model(options{NeedLabels: true, Label: "z"}), "1 2 two>y"},
		{"numbers for names", "1,0\n5,6\n", against(t, "0,1,class\n1,2,x\n3,4,y\n", options{}, options{}), "0|1>: 6 5"},
	})
	checkRefusals(t, []reading{
		{"missing", "Max,doors\n1,two\n", model(options{}), `missing column "max"`},
		{"case cannot decide", "MAX,mAx,doors\n1,2,two\n", model(options{}), "spell it exactly"},
		{"twice", "Max,max,max,doors\n1,2,3,two\n", model(options{}), "columns 2 and 3"},
		{"no labels", "Max,max,doors\n1,2,two\n", model(options{NeedLabels: true}), `"kind"…--label`},
		{"a word for a number", "Max,max,doors\n1,big,two\n", model(options{}), `line 2, column 2 ("max")`},
		{"a decimal comma in one column", "a\n1,5\n2,5\n", against(t, "a,class\n1,x\n2,y\n", options{}, options{}), "line 2: the row has 2 cells"},
	})
}

func TestMatchingByPosition(t *testing.T) {
	named := func(o options) options { return against(t, "a,b,class\n0.5,1,1\n2,1.5,2\n", options{}, o) }
	skewed := func(o options) options {
		return against(t, "7,x,1,2\n9,y,3,4\n", options{Label: "2", Ignore: []string{"1"}}, o)
	}
	unnamed := func(o options) options { return against(t, "0.5,3,1\n2,1.5,2\n", options{}, o) }
	sparse := against(t, "1 1:5 2:1\n2 2:3\n", options{}, options{})
	checkReadings(t, []reading{
		{"features alone", "5,6\n", named(options{}), "a|b>: 5 6"},
		{"label last", "5,6,1.0\n", named(options{NeedLabels: true}), "5 6>1.0"},
		{"label first", "2,5,6\n", named(options{}), ": 5 6"},
		{"label unknown", "5,6,?\n", named(options{}), ": 5 6"},
		{"a missing last feature", "5,\n", named(options{}), ": 5 NaN"},
		{"an id to keep", "77,5,6\n", named(options{Keep: []string{"1"}}), ": 5 6"},
		{"as in training", "8,y,5,6\n", skewed(options{NeedLabels: true}), "5 6>y"},
		{"with the same flags", "8,y,5,6\n", skewed(options{Ignore: []string{"1"}}), ": 5 6"},
		{"without what was ignored", "y,5,6\n", skewed(options{NeedLabels: true}), "5 6>y"},
		{"a header that the model lacks", "p,q\n5,6\n", skewed(options{}), ": 5 6"},
		{"a label that has moved", "2,5,6\n1,7,8\n", unnamed(options{NeedLabels: true}), "5 6>2; 7 8>1"},
		{"a placeholder for the label", "5,6,0\n7,8,0\n", unnamed(options{}), ": 5 6; 7 8"},
		{"a model from sparse rows", "p,q,class\n5,6,2\n", sparse, ">: 5 6"},
	})
	checkRefusals(t, []reading{
		{"an id or a label", "77,5,6\n", named(options{}), "--label or --ignore"},
		{"labels at either end", "1,5,2\n", named(options{}), "--label or --ignore"},
		{"an id in the label's place", "8,5,6\n", skewed(options{}), "--label or --ignore"},
		{"an index and no label", "10,5,6\n11,7,8\n", unnamed(options{}), "--label or --ignore"},
		{"too few", "5\n", named(options{}), "line 1…1 column for features, but the model needs 2"},
		{"no labels", "5,6\n", named(options{NeedLabels: true}), "no column of labels"},
	})
}
