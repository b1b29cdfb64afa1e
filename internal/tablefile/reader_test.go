package tablefile_test

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/tablefile"
	"github.com/svmtree/svmtree/internal/wire"
)

func TestBatchesKeepLinesAndCells(t *testing.T) {
	const file = "id,a,class\r\n007,1,x\r\n\r\n\"b\r\nc\",2.50,y\r\n9,3,x\r\n"
	o := against(t, "a,class\n1,x\n2,y\n", options{}, options{Keep: []string{"a", "id"}, BatchRows: 2})
	r, err := tablefile.NewReader("f", iotest.OneByteReader(strings.NewReader(file)), o)
	must(t, err)
	first, err := r.Next()
	must(t, err)
	second, err := r.Next()
	must(t, err)
	got := []any{first.Values, first.Lines, first.Kept, second.Lines, r.Place(6)}
	want := []any{[]float64{1, 2.5}, []int{2, 4}, [][]string{{"1", "2.50"}, {"007", "b\nc"}}, []int{6}, "f line 6"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("after the last batch: %v", err)
	}
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestEndlessInputComesInBoundedBatches(t *testing.T) {
	var words strings.Builder
	for i := range 500 {
		words.WriteString("0.1," + strings.Repeat("w", 200) + strconv.Itoa(i) + ",x\n")
	}
	for _, rows := range []string{words.String(), "1 100000:0.1 200000:0.2\n"} {
		r, err := tablefile.NewReader("f", &endless{text: rows}, options{BatchBytes: 10000})
		must(t, err)
		for range 30 {
			b, err := r.Next()
			must(t, err)
			if size := proto.Size(wire.Packed(b.Table)); size < 5000 || size > 10300 {
				t.Fatalf("a batch takes %d bytes", size)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	for want, in := range map[string]io.Reader{
		"line 1 is over the limit of 16 MiB": &endless{text: strings.Repeat("x", 4096)},
		"over the limit of 1048576 columns":  strings.NewReader(strings.Repeat("1,", 1<<20+5)),
	} {
		_, err := tablefile.NewReader("f", in, options{Delimiter: ","})
		if problem.KindOf(err) != problem.Limit || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDamageAndBadOptions(t *testing.T) {
	packed := gzipped(t, clean+strings.Repeat(withoutHeader(clean), 5000))
	checkRefusals(t, []reading{
		{"gzip cut at the start", packed[:5], options{}, "cut short"},
		{"gzip cut at the end", packed[:len(packed)-12], options{}, "cut short"},
		{"gzip's checksum", packed[:len(packed)-8] + "12345678", options{}, "checksum"},
		{"format", clean, options{Format: "xml"}, "--format"},
		{"header", clean, options{Header: "maybe"}, "--header"},
		{"delimiter", clean, options{Delimiter: "::"}, "--delimiter"},
		{"decimal", clean, options{Decimal: "x"}, "--decimal"},
		{"encoding", clean, options{Encoding: "x"}, "--encoding"},
	})
}

func TestDescribe(t *testing.T) {
	r, err := tablefile.NewReader("f", strings.NewReader("Title\n;a;class;c;z\n0;1,5;2;red;x\n1;2;3;Red;y\n"), options{})
	must(t, err)
	want := []string{
		"format: text separated by semicolons, decimal commas, header on line 2",
		`label: "z"`, `numbers: 2 columns, "a", "class"`, `text: "c"`, `left out: "column 1"`,
	}
	if diff := cmp.Diff(want, r.Describe()); diff != "" {
		t.Error(diff)
	}
}

func TestGuardCell(t *testing.T) {
	for _, text := range []string{"=1+1", "+A1", "-2+3", "@SUM(A1)", " =x", "\t=x", "-"} {
		if got := tablefile.GuardCell(text); got != "'"+text {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range []string{"", "-1", "+1", "-1.5e-3", "-1,5", "a=b"} {
		if got := tablefile.GuardCell(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
