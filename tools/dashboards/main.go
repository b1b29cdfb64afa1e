// Command dashboards writes the Grafana dashboards into a directory. They are
// built with Grafana's SDK, which checks them against its schema.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: dashboards DIRECTORY")
	}
	for name, board := range map[string]*dashboard.DashboardBuilder{
		"service.json": serviceDashboard(),
		"model.json":   modelDashboard(),
	} {
		if err := write(filepath.Join(os.Args[1], name), board); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

func write(path string, board *dashboard.DashboardBuilder) error {
	built, err := board.Build()
	if err != nil {
		return err
	}
	numberPanels(built.Panels)
	for i := range built.Links {
		built.Links[i].Placement = nil // the SDK's default hides a link in a menu
	}
	text, err := json.MarshalIndent(built, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}

// numberPanels gives out the ids that Grafana tells panels apart by.
func numberPanels(panels []dashboard.PanelOrRowPanel) {
	for i, panel := range panels {
		if id := uint32(i + 1); panel.RowPanel != nil {
			panel.RowPanel.Id = id
		} else {
			panel.Panel.Id = &id
		}
	}
}
