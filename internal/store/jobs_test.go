package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/svmtree/svmtree/internal/problem"
)

func succeeded(version int32) (Outcome, error) {
	return Outcome{State: Succeeded, Report: []byte{byte(version)}}, nil
}

// idleTickets is a queue that delivers nothing.
type idleTickets struct{ fetched bool }

var lastTicket atomic.Int64

func (idleTickets) Issue(context.Context, *sql.Tx, *Job) (int64, error) {
	return 1000 + lastTicket.Add(1), nil
}

func (idleTickets) Void(context.Context, *sql.Tx, int64) error { return nil }

func (q idleTickets) Waiting(_ context.Context, tickets []int64) ([]int64, error) {
	if q.fetched {
		return nil, nil
	}
	return slices.Clone(tickets), nil
}

func jobsOf(t *testing.T, s *Store) Jobs {
	t.Helper()
	return s.Jobs(idleTickets{})
}

func jobOn(dataset string) NewJob {
	return NewJob{Model: "m", Request: []byte("options"), Train: Input{Dataset: dataset}, MaxQueued: 10}
}

func addJob(t *testing.T, j Jobs, n NewJob) string {
	t.Helper()
	job, err := j.Add(t.Context(), n)
	check(t, err)
	return job.ID
}

func claim(t *testing.T, j Jobs, id string) *Lease {
	t.Helper()
	job, err := j.Get(t.Context(), id)
	check(t, err)
	lease, err := j.Claim(t.Context(), id, job.Ticket, time.Hour, false)
	check(t, err)
	return lease
}

func cancel(t *testing.T, j Jobs, id string) {
	t.Helper()
	_, _, err := j.Cancel(t.Context(), id)
	check(t, err)
}

// requeue returns how many jobs were rescued.
func requeue(t *testing.T, j Jobs) int {
	t.Helper()
	changed, err := j.Rescue(t.Context(), Rescue{Term: time.Hour, Verdict: func(*Job, bool) (Outcome, error) { return Outcome{State: Queued}, nil }})
	check(t, err)
	return len(changed)
}

func jobsHoldTheirDatasets(t *testing.T, location string) {
	s, ctx := open(t, location), t.Context()
	j := jobsOf(t, s)
	temporary, kept := upload(t, s, UploadOptions{}, mixedRows()), upload(t, s, UploadOptions{Keep: true}, mixedRows())
	n := jobOn(temporary)
	n.Train.Discard, n.Test = true, Input{Dataset: kept, Discard: true}
	first, second := addJob(t, j, n), addJob(t, j, n)

	wantProblem(t, s.DeleteDataset(ctx, kept), problem.Conflict, "still needs")
	cancel(t, j, first)
	execute(t, s, `UPDATE datasets SET expires_at = 1 WHERE expires_at IS NOT NULL`)
	check(t, s.CleanUp(ctx, time.Hour))
	wantDataset(t, s, temporary, mixedRows())

	cancel(t, j, second)
	check(t, s.CleanUp(ctx, time.Hour))
	if got := datasetIDs(t, s); !slices.Equal(got, []string{kept}) {
		t.Errorf("%v are left, want only the kept dataset", got)
	}
	wantRows(t, s, "chunks", 1)
	_, err := j.Add(ctx, n)
	wantProblem(t, err, problem.NotFound, "upload it again")
}

func requestIDMakesOneJob(t *testing.T, location string) {
	s, rows := open(t, location), mixedRows()
	j := jobsOf(t, s)
	request := func(in Input) NewJob {
		n := jobOn("")
		n.Train, n.RequestID = in, "nightly\x00"
		return n
	}
	original := request(Input{Dataset: upload(t, s, UploadOptions{}, rows), Discard: true})
	recut := request(Input{Dataset: upload(t, s, UploadOptions{}, rows.Select([]int32{0, 1}), rows.Select([]int32{2}))})
	inline := request(Input{Upload: s.NewUpload(UploadOptions{})})
	check(t, inline.Train.Upload.Add(t.Context(), rows))

	id := addJob(t, j, original)
	cancel(t, j, id) // which discards the first dataset
	for _, retry := range []NewJob{original, recut, inline} {
		if got := addJob(t, j, retry); got != id {
			t.Errorf("a retry made job %s beside %s", got, id)
		}
	}
	wantRows(t, s, "datasets", 2)

	rows.Labels[2] = "b"
	_, err := j.Add(t.Context(), request(Input{Dataset: upload(t, s, UploadOptions{}, rows)}))
	wantProblem(t, err, problem.Conflict, "other rows")
	recut.Request = []byte("other options")
	_, err = j.Add(t.Context(), recut)
	wantProblem(t, err, problem.Conflict, "or options")

	recut.RequestID = "at once"
	var callers errgroup.Group
	for _, replica := range []Jobs{j, jobsOf(t, open(t, location)), j, j} {
		callers.Go(func() error { _, err := replica.Add(t.Context(), recut); return err })
	}
	check(t, callers.Wait())
	wantRows(t, s, "jobs", 2)
}

func queueIsBounded(t *testing.T, location string) {
	s := open(t, location)
	j, n := jobsOf(t, s), jobOn(upload(t, s, UploadOptions{}, mixedRows()))
	n.MaxQueued = 3
	var callers errgroup.Group
	for range 8 {
		callers.Go(func() error { _, err := j.Add(t.Context(), n); return err })
	}
	wantProblem(t, callers.Wait(), problem.Limit, "limit of 3")
	page, _, err := j.List(t.Context(), Page{})
	check(t, err)
	claim(t, j, page[0].ID)
	addJob(t, j, n)
	if waiting, started, err := j.Unfinished(t.Context()); waiting != 3 || started != 1 {
		t.Errorf("%d queued and %d running (%v), want 3 and 1", waiting, started, err)
	}
}

func lostLeaseCannotCommit(t *testing.T, location string) {
	s, ctx := open(t, location), t.Context()
	j := jobsOf(t, s)
	id := addJob(t, j, jobOn(upload(t, s, UploadOptions{}, mixedRows())))
	version := &NewVersion{Name: "m", File: []byte("file")}
	wantFenced := func(l *Lease) {
		t.Helper()
		_, err := l.Finish(ctx, version, succeeded)
		for _, err := range []error{err, l.Renew(ctx, nil), l.Release(ctx)} {
			if !errors.Is(err, ErrLeaseLost) {
				t.Fatalf("a lost lease gave %v", err)
			}
		}
	}

	released := claim(t, j, id)
	check(t, released.Release(ctx))
	paused := claim(t, j, id)
	if _, err := j.Claim(ctx, id, paused.ticket, time.Hour, false); !errors.Is(err, ErrLeaseLost) {
		t.Fatalf("a second worker's claim gave %v", err)
	}
	_, err := j.Claim(ctx, id, paused.ticket, time.Hour, true)
	check(t, err)
	if requeue(t, j) != 0 {
		t.Fatal("a live lease was rescued")
	}
	execute(t, s, `UPDATE jobs SET lease_ends_at = 1`)
	requeue(t, j)
	wantFenced(paused)
	current := claim(t, j, id)
	wantFenced(paused)
	wantFenced(released)

	job, err := current.Finish(ctx, version, succeeded)
	if err != nil || job.Report[0] != 1 || job.Attempts != 2 {
		t.Fatalf("got %v, %v; want version 1 after 2 attempts", job, err)
	}
	wantFenced(current)
	if after, cancelled, err := j.Cancel(ctx, id); cancelled || after.State != Succeeded {
		t.Errorf("cancelling an ended job gave %v, %v", after, err)
	}
	wantRows(t, s, "versions", 1)
	wantRows(t, s, "chunks", 2)
}

func unclaimedTicketIsReplaced(t *testing.T, location string) {
	s := open(t, location)
	j := jobsOf(t, s)
	addJob(t, j, jobOn(upload(t, s, UploadOptions{}, mixedRows())))
	requeue(t, j)
	wantRows(t, s, "jobs WHERE lease_ends_at IS NULL", 1)

	j = s.Jobs(idleTickets{fetched: true}) // by a worker that then died
	if requeue(t, j) != 0 {
		t.Fatal("the worker got no time to claim the job")
	}
	execute(t, s, `UPDATE jobs SET lease_ends_at = 1 WHERE lease_ends_at IS NOT NULL`)
	if requeue(t, j) != 1 {
		t.Fatal("the job was not queued again")
	}
	wantRows(t, s, "jobs WHERE lease_ends_at IS NULL AND attempts = 0", 1)
}

func oldJobsAreForgotten(t *testing.T, location string) {
	s := open(t, location)
	j, n := jobsOf(t, s), jobOn(upload(t, s, UploadOptions{}, mixedRows()))
	old, recent := addJob(t, j, n), addJob(t, j, n)
	addJob(t, j, n)
	cancel(t, j, old)
	execute(t, s, `UPDATE jobs SET created_at = 1, ended_at = ended_at - 7200000`)
	cancel(t, j, recent)
	check(t, s.CleanUp(t.Context(), time.Hour))
	_, err := j.Get(t.Context(), old)
	wantProblem(t, err, problem.NotFound, "no job")
	wantRows(t, s, "jobs", 2)
}
