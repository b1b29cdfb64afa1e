package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// nightly trains again and again as an unattended script would: after any
// failure to reach the server it starts over, under the same request id.
type nightly struct {
	client
	rows      *table.Table
	uploading atomic.Bool
	// ended holds each request's job as the server last acknowledged it.
	ended []*svmtreev1.Job
}

func (n *nightly) trainOnce(ctx context.Context, requestID string) error {
	var id string
	for {
		req := trainRequest("m")
		req.RequestId, req.Wait = requestID, false
		n.uploading.Store(true)
		job, err := n.train(ctx, req, n.rows)
		n.uploading.Store(false)
		if err == nil {
			if id != "" && job.GetId() != id {
				return fmt.Errorf("request %s made jobs %s and %s", requestID, id, job.GetId())
			}
			id = job.GetId()
			job, err = n.wait(ctx, id)
		}
		if status.Code(err) != codes.Unavailable {
			n.ended = append(n.ended, job)
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func TestKillsLoseAndDuplicateNothing(t *testing.T) {
	skipIfShort(t)
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		server := testenv.StartServer(t, "--store", newStore(t), "--job-lease", "500ms")
		// Rows so wide that uploading, training and saving take like shares of the time.
		script := &nightly{client: dial(server), rows: noise(300, 2000)}
		began := time.Now()
		check(t, script.trainOnce(t.Context(), "first"))
		cycle := time.Since(began)

		var stop atomic.Bool
		var running sync.WaitGroup
		running.Go(func() {
			for night := 0; !stop.Load(); night++ {
				if err := script.trainOnce(t.Context(), fmt.Sprint("night ", night)); err != nil {
					t.Error(err)
					return
				}
			}
		})
		var inUpload, inJob int
		kills := byForm(4, 100)
		for range kills {
			// From the start of a job, so that few kills fall in the wait for a lease.
			server.WaitForLog("job (started|ended)")
			time.Sleep(rand.N(2 * cycle))
			uploading := script.uploading.Load()
			server.Kill()
			if log := server.Logs(); strings.LastIndex(log, "job started") > strings.LastIndex(log, "job ended") {
				inJob++
			} else if uploading {
				inUpload++
			}
			server.Restart()
		}
		stop.Store(true)
		running.Wait()
		t.Logf("%d kills: %d during an upload, %d during training or saving", kills, inUpload, inJob)
		script.wantAllKept(t)
	})
}

func (n *nightly) wantAllKept(t *testing.T) {
	stored, err := n.ListJobs(t.Context(), &svmtreev1.ListJobsRequest{PageSize: 1000})
	check(t, err)
	if len(stored.GetJobs()) != len(n.ended) {
		t.Fatalf("%d requests made %d jobs", len(n.ended), len(stored.GetJobs()))
	}
	var versions, reruns int32
	for i, acknowledged := range n.ended {
		acknowledged.Training = nil // as in a list
		if job := stored.GetJobs()[len(n.ended)-1-i]; !proto.Equal(job, acknowledged) {
			t.Errorf("a job was acknowledged as %v and is now %v", acknowledged, job)
		}
		reruns += acknowledged.GetAttempts() - 1
		if strings.Contains(acknowledged.GetError().GetMessage(), "worker died") {
			continue // killed in every attempt
		}
		if versions++; acknowledged.GetVersion() != versions {
			t.Errorf("got %v, want version %d", acknowledged, versions)
		}
	}
	n.wantVersions(t, "m", int(versions))
	t.Logf("%d jobs ended after %d reruns and made %d whole versions; the others were killed in every attempt", len(n.ended), reruns, versions)
}
