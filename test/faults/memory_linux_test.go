package faults

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"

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
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.PID()))
		check(t, err)
		peakKiB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
		check(t, err)
		t.Logf("peak memory: %d MiB", peakKiB>>10)
		if peakKiB>>10 > mostMiB {
			t.Errorf("the server grew past %d MiB", mostMiB)
		}
	})
}
