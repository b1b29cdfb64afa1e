package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/nodegraph"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
)

// treePanel draws the tree. A node graph reads two tables by their column
// names: vertices (id, title, subtitle, mainstat, arc__*) and edges (id, source,
// target). It fails on an edge to an unknown vertex, so both come from one query.
func treePanel() *nodegraph.PanelBuilder {
	vertices := treeVertices()
	edges := relabel(relabel(vertices, "source", "$1", "parent"), "target", "$1", "id")
	panel := nodegraph.NewPanelBuilder().Title("Traffic through the tree").Datasource(source).Span(24).Height(18).
		Description("Rows per second at each node and class. A node's ring shows the share of its rows that went left (blue), " +
			"both ways because they were inside the band (orange), and right (green).").
		// Grafana keeps a frame named "edges" even when it is empty, and then shows an error.
		WithTarget(table("links", "sum by (id, source, target) ("+edges+") unless on (id) "+rootVertex)).
		WithTarget(table("mainstat", "sum by (id, title, subtitle) ("+vertices+")"))

	columns := []string{"mainstat"}
	var arcs []cog.Builder[nodegraph.ArcOption]
	for _, arc := range []struct{ branch, color string }{{"left", "blue"}, {"both", "orange"}, {"right", "green"}} {
		column := "arc__" + arc.branch
		share := ratio(visits(`branch="`+arc.branch+`"`), visits(), "node")
		panel.WithTarget(table(column, "sum by (id) ("+relabel(share, "id", "node $1", "node")+")"))
		columns = append(columns, column)
		arcs = append(arcs, nodegraph.NewArcOptionBuilder().Field(column).Color(arc.color))
	}
	return panel.Transformations(vertexTable(columns)).
		Nodes(nodegraph.NewNodeOptionsBuilder().MainStatUnit("/s").Arcs(arcs))
}

const rootVertex = `label_replace(vector(1), "id", "node 0", "", "")`

// treeVertices gives the rows per second at each node and at each class, with
// the labels id, title, subtitle and parent (the parent's id).
func treeVertices() string {
	info := "max by (node, parent, left, right) (" + chosen("svmtree_node_info") + ")"

	nodes := rate(visits(), "node") + " * on (node) group_right () " + info
	nodes = relabel(nodes, "id", "node $1", "node")
	nodes = relabel(nodes, "title", "$1", "id")
	nodes = relabel(nodes, "parent", "node $1", "parent")
	nodes = fmt.Sprintf(`label_join(%s, "subtitle", " | ", "left", "right")`, nodes)

	// A class hangs from the node that has it alone on one side.
	sides := relabel(info, "class", "$1", "left") + " or " + relabel(info, "class", "$1", "right")
	classes := rate(chosen("svmtree_predictions_total"), "class") + " * on (class) group_right () (" + sides + ")"
	classes = relabel(classes, "id", "class $1", "class")
	classes = relabel(classes, "title", "$1", "class")
	classes = relabel(classes, "parent", "node $1", "node")

	return nodes + " or " + classes
}

// relabel sets a label from a template, in which $1 is the label named from.
func relabel(expr, label, template, from string) string {
	return fmt.Sprintf(`label_replace(%s, %q, %q, %q, "(.+)")`, expr, label, template, from)
}

func table(name, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(name).Expr(expr).Instant().Format(prometheus.PromQueryFormatTable)
}

// vertexTable joins queries into one table, with a column named after each.
// Renaming would change only the display name, which a node graph ignores, so
// each column is calculated from its query's value.
func vertexTable(queries []string) []dashboard.DataTransformerConfig {
	steps := []dashboard.DataTransformerConfig{{
		Id:      "joinByField",
		Filter:  &dashboard.MatcherConfig{Id: "byRefId", Options: "/^(?:" + strings.Join(queries, "|") + ")$/"},
		Options: map[string]string{"byField": "id", "mode": "outer"},
	}}
	for _, query := range queries {
		values := []string{"Value #" + query}
		if query == "mainstat" { // which the edges' table has too
			values = append(values, "Value #links")
		}
		steps = append(steps, dashboard.DataTransformerConfig{
			Id: "calculateField",
			Options: map[string]any{
				"alias":      query,
				"mode":       "reduceRow",
				"reduce":     map[string]any{"reducer": "sum", "include": values},
				"timeSeries": false, // or it would first join the edges too
			},
		})
	}
	return steps
}
