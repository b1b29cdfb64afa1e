package faults

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/svmtree/svmtree/internal/testenv"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Each job's rows take a few kilobytes to send and some 200 MiB once dense.
func TestLargeJobsTakeTurns(t *testing.T) {
	skipIfShort(t)
	const memoryCap, mostMiB = 1 << 30, 400
	req := trainRequest("wide")
	req.Wait, req.Options.Kernel, req.Options.Gamma = false, modelv1.Kernel_KERNEL_LINEAR, nil
	for i := range 2000 {
		req.Rows = append(req.Rows, &svmtreev1.Row{Label: strconv.Itoa(i % 2), Sparse: map[uint32]float64{uint32(1 + i%2): 1, uint32(3 + 4*i): 0.01}})
	}
	req.Rows[0].Sparse[3] = math.NaN() // without a gap, the linear kernel would keep them sparse
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		server := testenv.StartServerEnv(t, []string{"GOMAXPROCS=4"}, "--store", newStore(t), "--train-memory", "64MiB")
		check(t, unix.Prlimit(server.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
		c := dial(server)
		var ids []string
		for range 4 {
			job, err := c.Train(t.Context(), req)
			check(t, err)
			ids = append(ids, job.GetId())
		}
		for _, id := range ids {
			if job, err := c.wait(t.Context(), id); job.GetVersion() == 0 {
				t.Fatalf("got %v, %v", job, err)
			}
		}
		wantPeakUnder(t, server, mostMiB)
	})
}

// The models take 260 MiB together, and as much again awaits collection.
func TestAliasedModelsStayWithinTheirMemory(t *testing.T) {
	skipIfShort(t)
	const models, memoryCap, mostMiB = 24, 512 << 20, 280
	rows, trainer := noise(2000, 500), dial(testenv.StartServer(t))
	trainer.mustTrain(t, trainRequest("large"), rows)
	file, err := trainer.export(t.Context(), "large")
	check(t, err)
	dir := t.TempDir()
	for i := range models {
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprint("m", i, ".svmtree")), file, 0o600))
	}
	server := testenv.StartServer(t, "--import-dir", dir, "--model-memory", "32MiB")
	check(t, unix.Prlimit(server.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	var callers errgroup.Group
	for i, c := 0, dial(server); i < models; i++ {
		callers.Go(func() error {
			_, err := c.classify(t.Context(), fmt.Sprint("m", i), rows)
			return err
		})
	}
	check(t, callers.Wait())
	wantPeakUnder(t, server, mostMiB)
}

func wantPeakUnder(t *testing.T, server *testenv.Server, mostMiB int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.PID()))
	check(t, err)
	peakKiB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	check(t, err)
	t.Logf("peak memory: %d MiB", peakKiB>>10)
	if peakKiB>>10 > mostMiB {
		t.Errorf("the server grew past %d MiB", mostMiB)
	}
}
