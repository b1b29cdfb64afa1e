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
	text, err := json.MarshalIndent(built, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
