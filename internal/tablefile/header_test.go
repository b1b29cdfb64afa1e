package tablefile_test

import (
	"fmt"
	"strings"
	"testing"
)

var (
	threeNumbers = strings.Repeat("0.5,0.25,7,x\n3,9,1.5,y\n", 6)
	positions    = "column 1|column 2|column 3>column 4: "
)

func TestFindingTheHeader(t *testing.T) {
	threeRows := strings.TrimSuffix(strings.Repeat("0.5 0.25 7>x; 3 9 1.5>y; ", 6), "; ")
	checkReadings(t, []reading{
		{"none", withoutHeader(clean), options{}, positions + cleanRows},
		{"none, under a title", "Drinks\n" + withoutHeader(clean), options{}, positions + cleanRows},
		{"none, and a class of one row", "5,1,2,z\n" + threeNumbers, options{}, positions + "5 1 2>z; " + threeRows},
		{"none, in two rows", "1,2,3,a\n4,5,6,b\n", options{}, positions + "1 2 3>a; 4 5 6>b"},
		{"none, and a first row with gaps", "?,,?,x\n" + threeNumbers, options{}, positions + "NaN NaN NaN>x; " + threeRows},
		{"one row", "a,b,class\n1,2,x\n", options{}, "a|b>class: 1 2>x"},
		{"names that are years", "2019,2020,2021,class\n" + threeNumbers, options{}, "2019|2020|2021>class: " + threeRows},
		{"names that count from 0", "0,1,2,3\n" + swap(threeNumbers, "x", "0", "y", "1"), options{}, "0|1|2>3: " + swap(threeRows, "x", "0", "y", "1")},
		{"numbers for all names but the label's", "3,1,2,y\n" + swap(threeNumbers, "x", "0", "y", "1"), options{}, "3|1|2>y: " + swap(threeRows, "x", "0", "y", "1")},
		{"none, and an id", "k1,hi there,ham\nk2,buy,spam\nk3,bye,ham\n", options{}, ": k1 hi there>ham; k2 buy>spam; k3 bye>ham"},
		{"none, and a class that could be a name", "near,target\nfar,clutter\nnear,target\n", options{}, ": near>target; far>clutter; near>target"},
		{"files joined end to end", clean + clean, options{}, cleanRead + "; " + cleanRows},
		{"some numbers for names", "age,2019,2020,kind\n" + threeNumbers, options{}, "age|2019|2020>kind: " + threeRows},
		{"stated", "7,9,4,kind\n" + threeNumbers, options{Header: "yes"}, "7|9|4>kind: " + threeRows},
		{"text alone", "sky,play\nsun,yes\nrain,no\nsun,no\n", options{}, "sky>play: sun>yes; rain>no; sun>no"},
		{"text alone, and none", "sun,yes\nrain,no\nsun,no\n", options{}, "column 1>column 2: sun>yes; rain>no; sun>no"},
		{"a name that is also a value", "a,b,spam\n1,2,spam\n3,4,ham\n5,6,ham\n", options{}, "a|b>spam: 1 2>spam; 3 4>ham; 5 6>ham"},
		{"R's row names", "\"a\" \"class\"\n\"1\" 5 \"x\"\n\"2\" 6 \"y\"\n", options{}, "a>class: 5>x; 6>y"},
		{"an index saved twice", ",Unnamed: 0,a,class\n0,0,5,x\n1,1,6,y\n", options{}, "a>class: 5>x; 6>y"},
		{"an unnamed column", "a,,c,class\n" + threeNumbers, options{}, "a|column 2|c>class: " + threeRows},
		{"a margin", ",,a,class\n,0,5,x\n,1,6,y\n", options{}, "a>class: 5>x; 6>y"},
		{"times are not LIBSVM entries", "5\t12:30\tx\n6\t12:30\ty\n7\t13:00\tx\n", options{}, "5 45000>x; 6 45000>y; 7 46800>x"},
	})
}

func TestShuffledRowNames(t *testing.T) {
	file := `"a" "class"` + "\n"
	for i := range 20 {
		file += fmt.Sprintf("\"%d\" 5 \"x\"\n", 90-3*i)
	}
	checkReadings(t, []reading{{"from write.table", file, options{}, "a>class: " + strings.Repeat("5>x; ", 19) + "5>x"}})
}

func TestDoubtfulStarts(t *testing.T) {
	checkRefusals(t, []reading{
		{"units", swap(clean, "class\n", "class\nm,kg,-,-\n"), options{}, "line 2…row of units…--skip-lines 2"},
		{"units with gaps", swap(clean, "class\n", "class\n,kg,,\n"), options{}, "line 2…--skip-lines 2"},
		{"two headers", "shape,shape 2,look,kind\n" + clean, options{}, "second header row…--skip-lines 1"},
		{"numbers for names", "400,410,420,kind\n" + threeNumbers, options{}, "line 1…--header yes or --header no"},
		{"a row to classify that counts from 0", "0,1,2\n5,3,4\n", against(t, threeNumbers, options{}, options{}), "line 1…--header yes or --header no"},
		{"a stray word in the first row", "oops,2,x\n1,2,x\n3,4,y\n", options{}, `line 1, column 1: "oops"`},
		{"stray words among zeros", "a,class\n" + strings.Repeat("0,x\n", 5) + "oops,y\nbad,y\n0,y\n", options{}, `line 7, column 1 ("a"): "oops"`},
		{"a short first row", "a,b,c,class\n1,2\n" + threeNumbers, options{}, "line 2: the row has 2 cells"},
		{"a short first row and no header", "1,2\n" + threeNumbers, options{}, "line 1: the row has 2 cells"},
		{"a header that is too short", "a,b,c\n" + threeNumbers, options{}, "line 2: the row has 4 cells"},
		{"empty", "", options{}, "f: there are no rows"},
		{"a header alone", "a,b,class\n", options{}, "there are no rows"},
		{"one column", "a\n1\n2\n", options{}, "at least one of features"},
		{"one name twice", "a,a,class\n1,2,x\n", options{}, `columns 1 and 2 are both named "a"`},
	})
}
