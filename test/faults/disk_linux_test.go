package faults

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const diskRoom = 12 << 20

func TestFullDisk(t *testing.T) {
	skipIfShort(t)
	t.Run("a small file system", func(t *testing.T) {
		dir := t.TempDir()
		if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", diskRoom)); err != nil {
			t.Skipf("this user cannot mount a small file system: %v", err)
		}
		t.Cleanup(func() { check(t, unix.Unmount(dir, unix.MNT_DETACH)) })
		path := filepath.Join(dir, "svmtree.db")
		fillAndFree(t, testenv.StartServer(t, "--store", path, "--job-lease", "2s"), path, func() error {
			return unix.Mount("tmpfs", dir, "tmpfs", unix.MS_REMOUNT, "size=256m")
		})
	})
	t.Run("a limit on file size", func(t *testing.T) {
		server := testenv.StartServer(t, "--job-lease", "2s")
		limit := func(bytes uint64) error {
			return unix.Prlimit(server.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil)
		}
		check(t, limit(diskRoom))
		fillAndFree(t, server, filepath.Join(server.Dir, "svmtree.db"), func() error { return limit(unix.RLIM_INFINITY) })
	})
}

// fillAndFree trains ever smaller models until not even the smallest fits, so
// that the disk runs out at different steps of a job.
func fillAndFree(t *testing.T, server *testenv.Server, path string, makeRoom func() error) {
	c := dial(server)
	c.mustTrain(t, trainRequest("m"), smallRows)
	fill := func(width int) {
		rows := noise(30, width)
		var err error
		for err == nil {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			_, err = c.train(ctx, trainRequest("filler"), rows)
			cancel()
		}
		t.Logf("rows of width %d: %v", width, err)
		if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "disk is full") {
			t.Fatal("that does not say that the disk is full")
		}
		_, err = c.classify(t.Context(), "m", smallRows)
		check(t, err)
	}

	// One upload that is too large must not keep the space from later work.
	fill(60_000)
	testenv.Eventually(t, func() error {
		_, err := c.train(t.Context(), trainRequest("filler"), noise(30, 2000))
		return err
	})
	for _, width := range byForm([]int{4000, 400}, []int{10_000, 2000, 400, 4}) {
		fill(width)
	}

	check(t, makeRoom())
	c.mustTrain(t, trainRequest("m"), smallRows)
	c.wantVersions(t, "m", 2)
	jobs, err := c.ListJobs(t.Context(), &svmtreev1.ListJobsRequest{PageSize: 1000})
	check(t, err)
	fillers := 0
	for _, job := range jobs.GetJobs() {
		job, err := c.wait(t.Context(), job.GetId())
		if check(t, err); job.GetModel() == "filler" && job.GetVersion() > 0 {
			fillers++
		}
	}
	c.wantVersions(t, "filler", fillers)
	server.Stop()

	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer db.Close()
	var verdict string
	if err := db.QueryRow("PRAGMA integrity_check").Scan(&verdict); verdict != "ok" {
		t.Errorf("the store is damaged: %s, %v", verdict, err)
	}
}
