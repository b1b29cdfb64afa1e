package report

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// svgText parses an SVG strictly, as a browser does, and returns its text.
func svgText(t *testing.T, summary *modelv1.Summary) []string {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader(written(t, SVG, summary)))
	var texts []string
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
}

func TestSVGKeepsLabelsAsText(t *testing.T) {
	texts := svgText(t, threeClasses())
	for _, want := range []string{markup, chinese, `van\a`, "30 rows · 6 support vectors", "20 rows · 4 support vectors"} {
		if !slices.Contains(texts, want) {
			t.Errorf("no %q in %q", want, texts)
		}
	}
}

func TestSVGOfABaseline(t *testing.T) {
	wantParts(t, strings.Join(svgText(t, baseline()), ""), "No tree: one-vs-one, with 3 machines for 3 classes.")
}

func TestPictureShowsTrafficAndErrors(t *testing.T) {
	p := draw(threeClasses(), tenRows())
	var captions []string
	for _, node := range p.Nodes {
		captions = append(captions, node.Caption+", "+node.Alarm)
	}
	for _, leaf := range p.Leaves {
		captions = append(captions, leaf.Label+", "+leaf.Caption)
	}
	want := []string{
		"7 visits · 14.3% in band · 4 SVs, 2 errors", "10 visits · 20.0% in band · 6 SVs, 1 error",
		"<b>&co, 4 answers", `van\a, 0 answers`, "公交车, 6 answers",
	}
	if diff := cmp.Diff(want, captions); diff != "" {
		t.Error(diff)
	}

	var widths []float64
	for _, edge := range p.Edges {
		widths = append(widths, edge.Width)
	}
	// 1 + 13 × the share of the rows: 0 and 6 from node 1, then 4 and 7 from the root.
	if diff := cmp.Diff([]float64{1, 8.8, 6.2, 10.1}, widths); diff != "" {
		t.Error(diff)
	}
}

func TestPictureHasRoomForEverything(t *testing.T) {
	for _, classes := range []int{2, 26, 200} {
		for _, cut := range []func(int) int{chain, halves, func(n int) int { return n - 1 }} {
			p := draw(treeOf(numbered(classes), cut), nil)
			var lines []int
			for _, node := range p.Nodes {
				lines = append(lines, node.Y)
			}
			for _, leaf := range p.Leaves {
				lines = append(lines, leaf.Y)
			}
			slices.Sort(lines)
			for i := 1; i < len(lines); i++ {
				if lines[i]-lines[i-1] < 20 {
					t.Fatalf("%d classes: two captions at y = %d and %d", classes, lines[i-1], lines[i])
				}
			}
			if len(lines) != 2*classes-1 || lines[len(lines)-1] >= p.Height || p.Width > 1000 {
				t.Errorf("%d classes: %d lines down to %d, in %d × %d", classes, len(lines), lines[len(lines)-1], p.Width, p.Height)
			}
		}
	}
}
