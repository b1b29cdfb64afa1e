package deploy

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	grafanaprom "github.com/grafana/grafana-foundation-sdk/go/prometheus"
)

func init() { plugins.RegisterDefaultPlugins() }

// expand does Grafana's substitution of variables.
var expand = strings.NewReplacer("$job", "svmtree", "$model", "steady", "$version", "1", "$__rate_interval", "10m").Replace

// loadDashboard fails on anything that Grafana's schema does not allow.
func loadDashboard(t *testing.T, name string) dashboard.Dashboard {
	t.Helper()
	text := []byte(read(t, deployed("grafana/dashboards/"+name)))
	var board dashboard.Dashboard
	// The SDK reports success as an empty list of errors.
	if err := new(dashboard.Dashboard).UnmarshalJSONStrict(text); err != nil && err.Error() != "" {
		t.Fatalf("%s: %v", name, err)
	}
	check(t, json.Unmarshal(text, &board))
	check(t, board.Validate())
	return board
}

// queries returns a panel's expressions by their names.
func queries(t *testing.T, panel *dashboard.Panel) map[string]string {
	t.Helper()
	byName := map[string]string{}
	for _, target := range panel.Targets {
		query := target.(*grafanaprom.Dataquery)
		byName[*query.RefId] = expand(query.Expr)
	}
	if len(byName) == 0 || len(byName) != len(panel.Targets) {
		t.Fatalf("panel %q needs queries with distinct names", *panel.Title)
	}
	return byName
}

func checkDashboards(t *testing.T, prom prometheus) {
	labelValues := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	for _, name := range []string{"service.json", "model.json"} {
		board := loadDashboard(t, name)
		for _, variable := range board.Templating.List {
			if variable.Type == dashboard.VariableTypeQuery {
				parts := labelValues.FindStringSubmatch(expand(*variable.Query.String))
				label, wanted := parts[2], expand("$"+variable.Name)
				if !slices.ContainsFunc(prom.await(t, parts[1]), func(s sample) bool { return s.Labels[label] == wanted }) {
					t.Errorf("variable %s does not offer %q", variable.Name, wanted)
				}
			}
		}
		for _, item := range board.Panels {
			if item.Panel != nil {
				for _, expr := range queries(t, item.Panel) {
					prom.await(t, expr)
				}
			}
		}
	}
}

// checkNodeGraph wants five nodes and satimage's six classes, each hanging from
// a node, with two children to every node.
func checkNodeGraph(t *testing.T, prom prometheus) {
	var graph map[string]string
	for _, item := range loadDashboard(t, "model.json").Panels {
		if item.Panel != nil && item.Panel.Type == "nodeGraph" {
			graph = queries(t, item.Panel)
		}
	}
	if graph["edges"] != "" || graph["nodes"] != "" {
		t.Error("with no data, a query named edges or nodes makes the panel show an error")
	}
	type degree struct{ In, Out int }
	want, got := map[string]degree{}, map[string]degree{}
	classes := 0
	for _, vertex := range prom.await(t, graph["mainstat"]) {
		switch id := vertex.Labels["id"]; {
		case id == "node 0":
			want[id] = degree{0, 2}
		case strings.HasPrefix(id, "node "):
			want[id] = degree{1, 2}
		default:
			want[id] = degree{1, 0}
			classes++
		}
	}
	if len(want) != 11 || classes != 6 {
		t.Errorf("vertices are %v, want 5 nodes and 6 classes", want)
	}
	for _, edge := range prom.await(t, graph["links"]) {
		source, target := edge.Labels["source"], edge.Labels["target"]
		got[source] = degree{got[source].In, got[source].Out + 1}
		got[target] = degree{got[target].In + 1, got[target].Out}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("edges at each vertex (-want +got):\n%s", diff)
	}
	prom.await(t, fmt.Sprintf("count(abs(%s + %s + %s - 1) < 1e-6) == 5", graph["arc__left"], graph["arc__both"], graph["arc__right"]))
}
