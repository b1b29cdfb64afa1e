package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/testenv"
)

// These tests start the server without a worker, so that a job stays queued
// for as long as they need.

type jobList struct{ Jobs []struct{ ID, State string } }

func (c client) startWaitingTrain() (train *testenv.Process, jobID string) {
	c.t.Helper()
	train = testenv.Start(c.t, c.command("train", "vehicle", vehicleTrain, "--cost", "512", "--gamma", "0.125"))
	return train, train.WaitForLog(`[Jj]ob (\S+) is queued`)[1]
}

func TestCtrlCCancelsTheJobAndSaysSo(t *testing.T) {
	c := newClient(t, "--role", "serve")
	train, id := c.startWaitingTrain()
	train.Signal(os.Interrupt)
	if exit, ok := errors.AsType[*exec.ExitError](train.Wait()); !ok || exit.ExitCode() != 130 {
		t.Errorf("train ended with %v", exit)
	}
	train.WaitForLog("job " + id + " was cancelled")
	if jobs := runJSON[jobList](c, "jobs", "list").Jobs; len(jobs) != 1 || jobs[0].State != "cancelled" {
		t.Errorf("the jobs are %+v", jobs)
	}
	testenv.Eventually(t, func() error {
		if left := c.run("datasets", "list"); left != "" {
			return fmt.Errorf("the upload is still there:\n%s", left)
		}
		return nil
	})
}

func TestCtrlCInWatchLeavesTheJob(t *testing.T) {
	c := newClient(t, "--role", "serve")
	id := strings.TrimSpace(c.run("train", "vehicle", vehicleTrain, "--detach"))
	watch := testenv.Start(t, c.command("jobs", "watch", id))
	watch.WaitForLog("is queued")
	watch.Signal(os.Interrupt)
	watch.WaitForLog("job " + id + " goes on")
	if jobs := runJSON[jobList](c, "jobs", "list").Jobs; len(jobs) != 1 || jobs[0].State != "queued" {
		t.Errorf("the jobs are %+v", jobs)
	}
	if got := c.run("jobs", "cancel", id); !strings.Contains(got, "Cancelled") {
		t.Errorf("cancel printed %q", got)
	}
}

func TestWaitingTrainSurvivesAServerCrash(t *testing.T) {
	store := t.TempDir() + "/svmtree.db"
	c := newClient(t, "--role", "serve", "--store", store)
	train, _ := c.startWaitingTrain()
	c.server.Kill()
	train.WaitForLog("waiting for it to return")
	testenv.StartServer(t, "--store", store, "--grpc-addr", c.server.GRPCAddr)
	if err := train.Wait(); err != nil {
		t.Fatal(err)
	}
	train.WaitForLog("Trained vehicle@1")
}
