package main

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// chosen selects a metric's series for the chosen model and version.
func chosen(metric string, matchers ...string) string {
	return metric + "{" + strings.Join(append([]string{`model="$model"`, `version="$version"`}, matchers...), ", ") + "}"
}

func visits(matchers ...string) string { return chosen("svmtree_node_visits_total", matchers...) }

func modelDashboard() *dashboard.DashboardBuilder {
	var (
		rows         = chosen("svmtree_rows_total")
		nodesPerRow  = ratio(visits(), rows, "")
		rootBand     = ratio(chosen("svmtree_root_rows_total", `band="inside"`), chosen("svmtree_root_rows_total"), "")
		expectedBand = "max(" + chosen("svmtree_expected_band_ratio") + ")"
		outOfRange   = ratio(chosen("svmtree_out_of_range_rows_total"), rows, "")
		timePerRow   = ratio(chosen("svmtree_node_duration_seconds_sum"), chosen("svmtree_node_duration_seconds_count"), "node")
		// A pair has two versions, so the chosen one does not narrow these.
		compared     = `svmtree_compared_rows_total{model="$model"}`
		disagreement = ratio(`svmtree_compared_rows_total{model="$model", outcome!="agree"}`, compared, "version, candidate")
	)
	return newDashboard("svmtree-model", "svmtree model").
		WithVariable(labelVariable("model", "svmtree_model_info", dashboard.VariableSortAlphabeticalAsc)).
		WithVariable(labelVariable("version", `svmtree_model_info{model="$model"}`, dashboard.VariableSortNumericalDesc)).
		WithPanel(figure("Rows", "rowsps", rate(rows, ""))).
		WithPanel(figure("Nodes per row", "short", nodesPerRow)).
		WithPanel(figure("Rows in any band", "percentunit", ratio(chosen("svmtree_band_rows_total"), rows, ""))).
		WithPanel(figure("Rows in the root's band", "percentunit", rootBand)).
		WithPanel(figure("Expected in the root's band", "percentunit", expectedBand)).
		WithPanel(figure("Rows out of range", "percentunit", outOfRange)).
		WithPanel(treePanel()).
		WithRow(dashboard.NewRowBuilder("Nodes")).
		WithPanel(chart("Visits by node", "rowsps", line{"node {{node}}", rate(visits(), "node")})).
		WithPanel(chart("Time per row by node", "s", line{"node {{node}}", timePerRow})).
		WithPanel(chart("Rows inside the band by node", "percentunit", line{"node {{node}}", ratio(visits(`branch="both"`), visits(), "node")})).
		WithRow(dashboard.NewRowBuilder("Answers")).
		WithPanel(chart("Predicted class mix", "rowsps", line{"{{class}}", rate(chosen("svmtree_predictions_total"), "class")}).
			Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModePercent)).FillOpacity(70)).
		WithPanel(chart("Nodes per row", "short", line{"nodes", nodesPerRow})).
		WithPanel(chart("Latency by rows in the call", "s", quantiles(chosen("svmtree_classify_duration_seconds_bucket"), "batch")...)).
		WithRow(dashboard.NewRowBuilder("Splits and shadows")).
		WithPanel(chart("Disagreement", "percentunit", line{"{{version}} and {{candidate}}", disagreement}).Span(12).
			Description("The share of live rows on which the two versions of a split or shadow give different labels, or one refuses the row.")).
		WithPanel(chart("Rows compared", "rowsps", line{"{{version}} and {{candidate}}", rate(compared, "version, candidate")},
			line{"skipped, of all models", rate("svmtree_uncompared_rows_total", "")}).Span(12)).
		WithRow(dashboard.NewRowBuilder("Drift")).
		WithPanel(chart("Rows in the root's band", "percentunit", line{"live", rootBand}, line{"expected", expectedBand}).Span(12).
			Description("On data like the training data, the live share is near the root's share of support vectors.")).
		WithPanel(chart("Rows far outside the training range", "percentunit", line{"live", outOfRange}).Span(12))
}
