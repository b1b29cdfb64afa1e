package faults

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestFullDisk(t *testing.T) {
	skipIfShort(t)
	t.Run("a small file system", func(t *testing.T) {
		dir := t.TempDir()
		if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=32m"); err != nil {
			t.Skipf("this user cannot mount a small file system: %v", err)
		}
		t.Cleanup(func() { check(t, unix.Unmount(dir, unix.MNT_DETACH)) })
		path, other := filepath.Join(dir, "svmtree.db"), filepath.Join(dir, "other")
		server := testenv.StartServer(t, "--store", path, "--job-lease", "2s")
		c := dial(server)
		c.mustTrain(t, trainRequest("m"), smallRows)

		// An upload that is too large must not keep the space from later work.
		c.fillDisk(t, noise(2000, 2000))
		testenv.Eventually(t, func() error {
			_, err := c.train(t.Context(), trainRequest("filler"), noise(30, 10_000))
			return err
		})

		// Another program takes the last byte, from under a running job.
		id := c.startJob(t, "filler")
		if err := os.WriteFile(other, make([]byte, 32<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
			t.Fatalf("filling the disk gave %v", err)
		}
		job, err := c.wait(t.Context(), id)
		if !strings.Contains(fmt.Sprint(job.GetError(), err), "disk is full") {
			t.Errorf("the job gave %v, %v", job, err)
		}
		c.fillDisk(t, smallRows)
		check(t, os.Remove(other))
		c.wantIntact(t, server, path)
	})

	// Like a quota, this comes without warning, and any user can set it.
	t.Run("a limit on file size", func(t *testing.T) {
		server := testenv.StartServer(t, "--job-lease", "2s")
		limit := func(bytes uint64) {
			check(t, unix.Prlimit(server.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
		}
		c := dial(server)
		c.mustTrain(t, trainRequest("m"), smallRows)
		c.mustTrain(t, trainRequest("filler"), smallRows)
		limit(6 << 20)
		// Ever smaller jobs meet the limit at different steps.
		for _, width := range []int{40_000, 10_000, 2000, 400, 4} {
			c.fillDisk(t, noise(30, width))
		}
		limit(unix.RLIM_INFINITY)
		c.wantIntact(t, server, filepath.Join(server.Dir, "svmtree.db"))
	})
}

// fillDisk trains on rows until that fails, and checks how it fails.
func (c client) fillDisk(t *testing.T, rows *table.Table) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var err error
	for err == nil {
		request := trainRequest("filler")
		request.Replace = true
		_, err = c.train(ctx, request, rows)
	}
	t.Log(err)
	if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "disk is full") {
		t.Fatal("that does not say that the disk is full")
	}
	_, err = c.classify(ctx, "m", smallRows)
	check(t, err)
}

// wantIntact checks a store that has room again, and stops its server.
func (c client) wantIntact(t *testing.T, server *testenv.Server, path string) {
	t.Helper()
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
