package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// The data source is a variable, so the files can be imported into any Grafana.
var source = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

func newDashboard(uid, title string) *dashboard.DashboardBuilder {
	return dashboard.NewDashboardBuilder(title).Uid(uid).Tags([]string{"svmtree"}).
		Time("now-30m", "now").Refresh("10s").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("svmtree").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{"svmtree"}).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Type("prometheus"))
}

// labelVariable offers the values that a label has on the given series.
func labelVariable(label, series string, order dashboard.VariableSort) *dashboard.QueryVariableBuilder {
	query := fmt.Sprintf("label_values(%s, %s)", series, label)
	return dashboard.NewQueryVariableBuilder(label).Datasource(source).Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(order)
}

// A line is a query and the legend of its series.
type line struct{ legend, expr string }

// chart plots lines over time, in a third of the dashboard's width.
func chart(title, unit string, lines ...line) *timeseries.PanelBuilder {
	panel := timeseries.NewPanelBuilder().Title(title).Datasource(source).Unit(unit).Min(0).Span(8).Height(8).
		FillOpacity(10).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i, l := range lines {
		panel.WithTarget(prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(l.expr).LegendFormat(l.legend).Range())
	}
	return panel
}

// figure shows a query's present value, in a sixth of the dashboard's width.
func figure(title, unit, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Datasource(source).Unit(unit).Span(4).Height(4).
		ColorMode(common.BigValueColorModeNone).Orientation(common.VizOrientationAuto).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(expr).Instant())
}

// rate is a counter's rate, summed over all labels but those in by.
func rate(series, by string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s[$__rate_interval]))", by, series)
}

// ratio divides one counter's rate by another's, wherever the second is moving.
func ratio(part, whole, by string) string {
	return fmt.Sprintf("%s / (%s > 0)", rate(part, by), rate(whole, by))
}

// quantiles gives the median and the 99th percentile of a histogram's buckets.
func quantiles(buckets, by string) []line {
	rates := rate(buckets, "le, "+by)
	return []line{
		{"p50 {{" + by + "}}", "histogram_quantile(0.5, " + rates + ")"},
		{"p99 {{" + by + "}}", "histogram_quantile(0.99, " + rates + ")"},
	}
}
