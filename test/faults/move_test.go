package faults

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/svmtree/svmtree/internal/testenv"
)

// TestBackupAndMove follows docs/storage.md: a copy is taken while the server
// runs, and a server on the copy carries on where that one was.
func TestBackupAndMove(t *testing.T) {
	skipIfShort(t)
	binary, _ := testenv.Binaries(t)
	live := testenv.StartServer(t)
	canary := trainRequest("m")
	canary.Alias = "canary"
	dial(live).mustTrain(t, trainRequest("m"), smallRows)
	dial(live).mustTrain(t, canary, smallRows)

	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		target := newStore(t)
		if output, err := exec.Command(binary, "move-store", filepath.Join(live.Dir, "svmtree.db"), target).CombinedOutput(); err != nil {
			t.Fatalf("move-store: %v\n%s", err, output)
		}
		c := dial(testenv.StartServer(t, "--store", target))
		for ref, want := range map[string]int32{"m": 1, "m@canary": 2} {
			if got, err := c.classify(t.Context(), ref, smallRows); got != want {
				t.Errorf("%s is version %d (%v), want %d", ref, got, err, want)
			}
		}
		c.mustTrain(t, trainRequest("m"), smallRows)
		c.wantVersions(t, "m", 3)
	})
}
