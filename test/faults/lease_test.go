package faults

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/jobs"
	"github.com/svmtree/svmtree/internal/testenv"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// lease is the default in the long form, whose times are the documented ones.
var lease = byForm(2*time.Second, jobs.DefaultLease).String()

// startJob queues a job that runs long enough to be interrupted.
func (c client) startJob(t *testing.T, name string) string {
	t.Helper()
	req := trainRequest(name)
	req.Wait = false
	return c.mustTrain(t, req, data.Letter.Train()).GetId()
}

// startEndlessJob queues a job that no test waits out.
func (c client) startEndlessJob(t *testing.T) string {
	t.Helper()
	full := &modelv1.TrainOptions{Tune: &modelv1.TuneOptions{Search: modelv1.TuneSearch_TUNE_SEARCH_FULL}}
	return c.mustTrain(t, &svmtreev1.TrainRequest{Model: "endless", Options: full}, data.Letter.Train()).GetId()
}

// wantOneVersion checks a job that was interrupted.
func (c client) wantOneVersion(t *testing.T, id string) {
	t.Helper()
	job, err := c.wait(t.Context(), id)
	if job.GetVersion() != 1 || job.GetAttempts() < 2 {
		t.Fatalf("got %v, %v; want version 1 from a later attempt", job, err)
	}
	c.wantVersions(t, job.GetModel(), 1)
}

func TestKilledJobRunsAgainAfterARestart(t *testing.T) {
	skipIfShort(t)
	server := testenv.StartServer(t, "--job-lease", lease)
	id := dial(server).startJob(t, "m")
	server.WaitForLog("job started")
	server.Kill()
	killed := time.Now()
	server.Restart()
	server.WaitForLog("job started")
	wantWithin(t, "from the kill to the next attempt", time.Since(killed), 30*time.Second)
	dial(server).wantOneVersion(t, id)
}

func TestShutdownCostsNoAttempt(t *testing.T) {
	skipIfShort(t)
	server := testenv.StartServer(t, "--job-lease", "1h")
	id := dial(server).startEndlessJob(t)
	server.WaitForLog("job started")
	server.Restart()
	server.WaitForLog("job started")
	job, err := dial(server).CancelJob(t.Context(), &svmtreev1.CancelJobRequest{Id: id})
	if job.GetAttempts() != 1 {
		t.Errorf("got %v, %v; want one attempt", job, err)
	}
}

func TestJobThatKeepsKillingItsWorkerFails(t *testing.T) {
	skipIfShort(t)
	server := testenv.StartServer(t, "--job-lease", "500ms")
	id := dial(server).startEndlessJob(t)
	for server.WaitForLog("job (started|ended)")[1] == "started" {
		server.Kill()
		server.Restart()
	}
	job, err := dial(server).wait(t.Context(), id)
	if !strings.Contains(job.GetError().GetMessage(), "worker died or hung in each of the job's 4 attempts") {
		t.Errorf("got %v, %v", job, err)
	}
}

func TestPausedWorkerMakesNoSecondVersion(t *testing.T) {
	skipIfShort(t)
	store := testenv.StartPostgres(t).NewDatabase(t)
	c := dial(testenv.StartServer(t, "--store", store, "--role", "serve", "--job-lease", lease))
	paused := testenv.StartServer(t, "--store", store, "--role", "train", "--job-lease", lease)
	id := c.startJob(t, "m")
	paused.WaitForLog("job started")
	paused.Signal(syscall.SIGSTOP)

	testenv.StartServer(t, "--store", store, "--role", "train", "--job-lease", lease)
	c.wantOneVersion(t, id)
	paused.Signal(syscall.SIGCONT)
	paused.WaitForLog("job dropped")
	c.wantOneVersion(t, id)
}

func TestCancelFromAnotherProcess(t *testing.T) {
	skipIfShort(t)
	// Which also shows two servers sharing one SQLite file.
	store := filepath.Join(t.TempDir(), "shared.db")
	c := dial(testenv.StartServer(t, "--store", store, "--role", "serve"))
	worker := testenv.StartServer(t, "--store", store, "--role", "train")
	id := c.startEndlessJob(t)
	worker.WaitForLog("job started")

	began := time.Now()
	c.mustTrain(t, trainRequest("short"), smallRows)
	wantWithin(t, "a short job beside a long one", time.Since(began), 5*time.Second)

	began = time.Now()
	_, err := c.CancelJob(t.Context(), &svmtreev1.CancelJobRequest{Id: id})
	check(t, err)
	worker.WaitForLog("job dropped")
	wantWithin(t, "from the cancel to the end of the work", time.Since(began), 2*time.Second)
}
