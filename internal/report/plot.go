package report

import (
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/go-analyze/charts/chartdraw"
	"github.com/go-analyze/charts/chartdraw/drawing"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// curve is points in percent.
type curve struct{ x, y []float64 }

func (c *curve) add(x, y float64) { c.x, c.y = append(c.x, 100*x), append(c.y, 100*y) }

// coveragePlot draws accuracy against coverage. One point makes no curve, and
// so no plot.
func coveragePlot(steps []*modelv1.Coverage) (template.HTML, error) {
	if len(steps) < 2 {
		return "", nil
	}
	var c curve
	for _, step := range steps {
		c.add(step.GetCoverage(), step.GetAccuracy())
	}
	return plot("coverage", c, curve{})
}

// plot draws a curve over a dashed guide, which may be empty.
func plot(xName string, c, guide curve) (template.HTML, error) {
	if len(c.x) == 0 {
		return "", nil
	}
	var series []chartdraw.Series
	draw := func(c curve, style chartdraw.Style) {
		if len(c.x) > 0 { // the secondary axis is the one on the left
			series = append(series, chartdraw.ContinuousSeries{YAxis: chartdraw.YAxisSecondary, XValues: c.x, YValues: c.y, Style: style})
		}
	}
	blue := drawing.ColorFromHex("1d4f91")
	draw(guide, chartdraw.Style{StrokeColor: drawing.ColorFromHex("9aa5b4"), StrokeWidth: 1, StrokeDashArray: []float64{4, 4}})
	draw(c, chartdraw.Style{StrokeColor: blue, StrokeWidth: 2, DotColor: blue, DotWidth: 3})
	rule := chartdraw.Style{StrokeColor: drawing.ColorFromHex("e2e7ee"), StrokeWidth: 1}
	axis := rule
	axis.FontStyle = chartdraw.FontStyle{FontSize: 9, FontColor: drawing.ColorFromHex("5b6675")}
	xTicks, yTicks := percentTicks(slices.Min(slices.Concat(c.x, guide.x))), percentTicks(slices.Min(slices.Concat(c.y, guide.y)))
	chart := chartdraw.Chart{
		Width: 680, Height: 330,
		Background: chartdraw.Style{Padding: chartdraw.NewBox(12, 2, 12, 8)},
		Series:     series,
		XAxis: chartdraw.XAxis{
			Name: xName, NameStyle: axis, Style: axis, Ticks: xTicks, GridMajorStyle: rule, GridMinorStyle: rule,
		},
		YAxis:          chartdraw.YAxis{Style: chartdraw.Hidden(), Ticks: yTicks},
		YAxisSecondary: chartdraw.YAxis{Style: axis, Ticks: yTicks, GridMajorStyle: rule, GridMinorStyle: rule},
	}
	var svg strings.Builder
	err := chart.Render(chartdraw.SVG, &svg)
	return template.HTML(svg.String()), err //nolint:gosec // the plot holds numbers and fixed words only
}

// percentTicks returns round percentages that reach from below lowest to 100.
func percentTicks(lowest float64) []chartdraw.Tick {
	const mostSteps = 8
	sizes := []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20}
	size := sizes[slices.IndexFunc(sizes, func(size float64) bool { return 100-lowest < mostSteps*size })]
	var ticks []chartdraw.Tick
	for below := math.Floor((100-lowest)/size) + 1; below >= 0; below-- {
		if value := 100 - below*size; value >= 0 {
			ticks = append(ticks, chartdraw.Tick{Value: value, Label: humanize.Ftoa(value) + "%"})
		}
	}
	return ticks
}
