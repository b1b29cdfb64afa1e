package faults

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// A gauge is something that must stay flat: its median over the last quarter of
// the soak may exceed that over the second quarter by at most slack.
type gauge struct {
	name    string
	slack   float64
	read    func(metrics string) float64
	samples []float64
}

func metric(t *testing.T, name string, slack float64) *gauge {
	line := regexp.MustCompile(`(?m)^` + name + ` (.+)$`)
	return &gauge{name: name, slack: slack, read: func(metrics string) float64 {
		match := line.FindStringSubmatch(metrics)
		if match == nil {
			t.Fatalf("there is no metric %s", name)
		}
		value, err := strconv.ParseFloat(match[1], 64)
		check(t, err)
		return value
	}}
}

func (g *gauge) wantFlat(t *testing.T) {
	quarter := len(g.samples) / 4
	median := func(from int) float64 { return slices.Sorted(slices.Values(g.samples[from:][:quarter]))[quarter/2] }
	early, late := median(quarter), median(3*quarter)
	t.Logf("%s: %.0f, then %.0f", g.name, early, late)
	if late > early+g.slack {
		t.Errorf("%s grew by more than %.0f", g.name, g.slack)
	}
}

func TestSoakStaysFlat(t *testing.T) {
	skipIfShort(t)
	length, err := time.ParseDuration(cmp.Or(os.Getenv("SVMTREE_SOAK"), byForm("3s", "10m")))
	check(t, err)
	server := testenv.StartServer(t, "--job-retention", "5s", "--pprof")
	awaitRiver(t, server)
	// Memory and the store are still settling after a few seconds.
	megabyte := float64(byForm(16<<20, 1<<20))
	gauges := []*gauge{
		metric(t, "go_goroutines", 5),
		metric(t, "go_memstats_next_gc_bytes", 2*megabyte), // follows the live heap
		metric(t, "process_resident_memory_bytes", 8*megabyte),
		metric(t, "process_open_fds", 8), // the pool of readers may still be filling
		{name: "metric series", read: func(metrics string) float64 {
			return float64(strings.Count(metrics, "\n") - strings.Count(metrics, "\n#"))
		}},
		{name: "store bytes", slack: megabyte, read: func(string) float64 {
			info, err := os.Stat(filepath.Join(server.Dir, "svmtree.db"))
			check(t, err)
			return float64(info.Size())
		}},
	}
	c, rounds := dial(server), 0
	for began := time.Now(); time.Since(began) < length || rounds < 8; rounds++ {
		c.trainAndDelete(t, fmt.Sprint("m", rounds))
		time.Sleep(250 * time.Millisecond)
		metrics := server.Metrics()
		for _, g := range gauges {
			g.samples = append(g.samples, g.read(metrics))
		}
	}
	t.Logf("%d versions of %d models were trained, used and deleted in %v", 2*rounds, rounds, length)
	for _, g := range gauges {
		g.wantFlat(t)
	}
}

// awaitRiver returns once River has started its maintenance. It does so one service
// at a time over a server's first seconds, which would look like a leak of goroutines.
func awaitRiver(t *testing.T, server *testenv.Server) {
	testenv.Eventually(t, func() error {
		stacks, err := testenv.Get("http://" + server.HTTPAddr + "/debug/pprof/goroutine?debug=1")
		if err == nil && (!strings.Contains(stacks, "maintenance.(*JobCleaner)") || strings.Contains(stacks, "StaggerStart")) {
			return errors.New("the queue's maintenance is still starting")
		}
		return err
	})
}

var soakRows = noise(200, 50)

// trainAndDelete takes a model through its whole life.
func (c client) trainAndDelete(t *testing.T, name string) {
	c.mustTrain(t, trainRequest(name), soakRows)
	c.mustTrain(t, trainRequest(name), soakRows)
	for _, ref := range []string{name, name + "@1"} {
		_, err := c.classify(t.Context(), ref, soakRows)
		check(t, err)
	}
	for _, req := range []*svmtreev1.DeleteModelRequest{{Name: name, Version: 1}, {Name: name, All: true}} {
		_, err := c.DeleteModel(t.Context(), req)
		check(t, err)
	}
}
