package jobs

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/testenv"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestConformance(t *testing.T) {
	cases := map[string]func(*testing.T, string){
		"any replica serves what Train returned": anyReplicaServesWhatTrainReturned,
		"a failure is final and only the job's":  failureIsFinalAndOnlyTheJobs,
		"the gate keeps a poor model out":        gateKeepsAPoorModelOut,
		"Compare leaves nothing behind":          compareLeavesNothingBehind,
		"another replica watches and cancels":    anotherReplicaWatchesAndCancels,
		"concurrency is bounded":                 concurrencyIsBounded,
		"large jobs wait for memory":             largeJobsWaitForMemory,
		"waiting is not running":                 waitingIsNotRunning,
		"deadlines end jobs":                     deadlinesEndJobs,
		"shutdown costs no attempt":              shutdownCostsNoAttempt,
		"dead workers cost attempts":             deadWorkersCostAttempts,
		"a lost ticket is replaced":              lostTicketIsReplaced,
	}
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, newStore(t))
			})
		}
	})
}

func anyReplicaServesWhatTrainReturned(t *testing.T, location string) {
	newProcess(t, location, Config{Workers: 1}).start()
	replica := newProcess(t, location, Config{}).start()
	req := request("m")
	for version := int32(1); version <= 2; version++ {
		req.RequestId = fmt.Sprint("night ", version)
		id := replica.wait(replica.submit(req)).GetId()
		replica.wantServing("m", version)
		if again := replica.submit(req); again != id || replica.wantSuccess(id, version, 1).GetTraining().GetRows() != 4 {
			t.Errorf("job %s was retried as %s, or lacks its training record", id, again)
		}
	}
}

func failureIsFinalAndOnlyTheJobs(t *testing.T, location string) {
	finished := make(chan svmtreev1.JobState, 3)
	p := newProcess(t, location, Config{Workers: 1, Finished: func(s svmtreev1.JobState, _ time.Duration) { finished <- s }}).start()
	oneClass := request("m")
	oneClass.Rows = rows()[:2]
	p.wantFailure(p.submit(oneClass), codes.InvalidArgument, "class", 1)
	p.wantFailure(p.submit(request("panics")), codes.Internal, "bug", 1)
	p.wantSuccess(p.submit(request("m")), 1, 1)
	if got := fmt.Sprint(<-finished, <-finished, <-finished); got != "JOB_STATE_FAILED JOB_STATE_FAILED JOB_STATE_SUCCEEDED" {
		t.Errorf("the hook saw %s", got)
	}
}

func gateKeepsAPoorModelOut(t *testing.T, location string) {
	p, req := newProcess(t, location, Config{Workers: 1}).start(), request("m")
	req.Alias, req.Gate = "stable", &svmtreev1.Gate{Rows: rows(), MinAccuracy: 1}
	p.wantSuccess(p.submit(req), 1, 1)

	req.Gate.Rows[0].Label = "b"
	if job := p.wantFailure(p.submit(req), codes.FailedPrecondition, "is 0.75, below 1", 1); job.GetGateAccuracy() != 0.75 {
		t.Errorf("the gate's accuracy is %v", job.GetGateAccuracy())
	}
	p.wantServing("m@stable", 1)
	req.Gate.MinAccuracy = 0.75
	p.wantFailure(p.submit(req), codes.FailedPrecondition, "no better than the 0.75 of a constant answer", 1)
	req.Gate.Rows = append(req.Gate.Rows, rows()...)
	p.wantSuccess(p.submit(req), 2, 1)

	req.Gate.Rows = []*svmtreev1.Row{{Features: []float64{1}, Label: "a"}}
	if job := p.wantFailure(p.submit(req), codes.InvalidArgument, "gate: ", 1); job.GetTraining() != nil {
		t.Error("a model was trained for a gate that cannot score it")
	}
}

func compareLeavesNothingBehind(t *testing.T, location string) {
	p, ctx := newProcess(t, location, Config{Workers: 1}).start(), t.Context()
	table, err := wire.Table(rows(), nil, nil)
	check(t, err)
	upload := p.store.NewUpload(store.UploadOptions{})
	check(t, upload.Add(ctx, table))
	d, err := upload.Commit(ctx)
	check(t, err)
	job, err := p.Compare(ctx, &svmtreev1.CompareRequest{
		TrainDatasetId: d.ID, TestDatasetId: d.ID, DiscardDatasets: true,
		Options: request("").GetOptions(), Structures: []string{"one-vs-one"},
	})
	check(t, err)
	if lines := p.wait(job.GetId()).GetComparison().GetContenders(); len(lines) == 0 || lines[0].GetAccuracy() != 1 {
		t.Fatalf("got %v", lines)
	}
	catalog, err := p.models.Registry.Catalog(ctx)
	check(t, err)
	datasets, _, err := p.store.ListDatasets(ctx, store.Page{})
	if len(catalog.Aliases)+len(datasets) > 0 || err != nil {
		t.Errorf("%v and %v are left (%v)", catalog.Aliases, datasets, err)
	}
}

func anotherReplicaWatchesAndCancels(t *testing.T, location string) {
	worker, replica := newProcess(t, location, Config{Workers: 1}).start(), newProcess(t, location, Config{})
	id := replica.submit(request("held"))
	var last *svmtreev1.Job
	check(t, replica.Watch(t.Context(), id, func(job *svmtreev1.Job) (err error) {
		if last = job; job.GetProgress().GetPhase() == "held" {
			_, err = replica.Cancel(t.Context(), id)
		}
		return err
	}))
	<-(<-worker.held).Done()
	if last.GetState() != svmtreev1.JobState_JOB_STATE_CANCELLED {
		t.Errorf("the last report is %v", last)
	}
	worker.wantSuccess(worker.submit(request("m")), 1, 1)
}

func concurrencyIsBounded(t *testing.T, location string) {
	p := newProcess(t, location, Config{Workers: 2, MaxQueued: 1}).start()
	p.submit(request("held"))
	<-p.held
	p.wantSuccess(p.submit(request("short")), 1, 1)
	p.submit(request("held"))
	<-p.held
	waiting := p.submit(request("short"))
	if _, err := p.Train(t.Context(), request("short")); wire.Code(err) != codes.ResourceExhausted {
		t.Errorf("a full queue gave %v", err)
	}
	counts, err := p.Counts(t.Context())
	if counts[svmtreev1.JobState_JOB_STATE_RUNNING] != 2 || counts[svmtreev1.JobState_JOB_STATE_QUEUED] != 1 {
		t.Errorf("counted %v, %v", counts, err)
	}
	p.resume <- struct{}{}
	p.wantSuccess(waiting, 2, 1)
}

func largeJobsWaitForMemory(t *testing.T, location string) {
	p := newProcess(t, location, Config{Workers: 2, Budget: compute.New(2, alwaysSmall)}).start()
	release, err := p.memory.take(t.Context(), 1) // as another large job would
	check(t, err)
	wide := request("wide") // few bytes as they are stored, and many once dense
	wide.Rows = nil
	for i := range 20 {
		wide.Rows = append(wide.Rows, &svmtreev1.Row{Label: fmt.Sprint(i % 2), Sparse: map[uint32]float64{uint32(1 + 2500*i): 1}})
	}
	id := p.submit(wide)
	testenv.Eventually(t, func() error {
		if job, err := p.Get(t.Context(), id); job.GetProgress().GetPhase() != "waiting for memory" {
			return fmt.Errorf("the job is %v: %w", job, err)
		}
		return nil
	})
	p.wantSuccess(p.submit(request("small")), 1, 1)
	release()
	p.wantSuccess(id, 1, 1)
}

func waitingIsNotRunning(t *testing.T, location string) {
	ran := make(chan time.Duration, 2)
	p := newProcess(t, location, Config{Workers: 1, Finished: func(_ svmtreev1.JobState, d time.Duration) { ran <- d }})
	id := p.submit(request("m"))
	_, err := p.Cancel(t.Context(), p.submit(request("m")))
	check(t, err)
	workersStarted := time.Now()
	p.start().wantSuccess(id, 1, 1)
	if cancelled, trained := <-ran, <-ran; cancelled != 0 || trained <= 0 || trained > time.Since(workersStarted) {
		t.Errorf("a job that never started ran for %v, and the other for %v", cancelled, trained)
	}
}

func deadlinesEndJobs(t *testing.T, location string) {
	req := request("held")
	req.Timeout = durationpb.New(time.Millisecond)
	replica := newProcess(t, location, Config{Lease: minLease}).start()
	replica.wantFailure(replica.submit(req), codes.DeadlineExceeded, "timeout", 0)
	replica.stop()

	// With no rescue loop, only the worker can notice.
	worker := newProcess(t, location, Config{Workers: 1})
	req.Timeout = durationpb.New(time.Second)
	id := worker.submit(req)
	worker.work(t.Context(), id, ticketOf(worker))
	worker.wantFailure(id, codes.DeadlineExceeded, "timeout", 1)
}

func shutdownCostsNoAttempt(t *testing.T, location string) {
	id := newProcess(t, location, Config{}).submit(request("held"))
	for range maxAttempts + 1 {
		p := newProcess(t, location, Config{Workers: 1, Lease: time.Hour}).start()
		<-p.held
		p.stop()
	}
	last := newProcess(t, location, Config{Workers: 1, Lease: time.Hour}).start()
	close(last.resume)
	last.wantSuccess(id, 1, 1)
}

// ticketOf waits for the store's only ticket.
func ticketOf(p *process) (ticket int64) {
	testenv.Eventually(p.t, func() error {
		tickets, err := p.river.JobList(p.t.Context(), river.NewJobListParams().States(rivertype.JobStateAvailable))
		if err != nil || len(tickets.Jobs) != 1 {
			return fmt.Errorf("tickets %v: %w", tickets, err)
		}
		ticket = tickets.Jobs[0].ID
		return nil
	})
	return ticket
}

func deadWorkersCostAttempts(t *testing.T, location string) {
	replica := newProcess(t, location, Config{Lease: minLease}).start()
	claimAndDie := func(id string, times int32) {
		for range times {
			ticket := ticketOf(replica)
			_, err := replica.records.Claim(t.Context(), id, ticket, time.Millisecond, false)
			check(t, err)
			testenv.Eventually(t, func() error {
				if row, err := replica.river.JobGet(t.Context(), ticket); err != nil || row.State != rivertype.JobStateCancelled {
					return fmt.Errorf("the ticket still stands: %w", err)
				}
				return nil
			})
		}
	}
	killer := replica.submit(request("m"))
	claimAndDie(killer, maxAttempts)
	replica.wantFailure(killer, codes.Internal, "worker died", maxAttempts)

	unlucky := replica.submit(request("m"))
	claimAndDie(unlucky, maxAttempts-1)
	replica.stop()
	newProcess(t, location, Config{Workers: 1}).start().wantSuccess(unlucky, 1, maxAttempts)
}

func lostTicketIsReplaced(t *testing.T, location string) {
	replica := newProcess(t, location, Config{Lease: minLease}).start()
	id := replica.submit(request("m"))
	_, err := replica.river.JobDelete(t.Context(), ticketOf(replica))
	check(t, err)
	ticketOf(replica)
	replica.stop()
	newProcess(t, location, Config{Workers: 1}).start().wantSuccess(id, 1, 1)
}

func TestAnIdleProcessNeedsNoDeliveryToStartItsOwnJob(t *testing.T) {
	p := newProcess(t, filepath.Join(t.TempDir(), "s.db"), Config{Workers: 1})
	p.offered = make(chan *store.Job, 1) // the worker below may not be listening yet
	ctx, stop := context.WithCancel(t.Context())
	var worker sync.WaitGroup
	worker.Go(func() { p.workOffers(ctx) })
	defer worker.Wait()
	defer stop()
	p.wantSuccess(p.submit(request("m")), 1, 1)
}

func TestJobOutlastsAnOutage(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves PostgreSQL out")
	}
	postgres := testenv.StartPostgres(t)
	p := newProcess(t, postgres.NewDatabase(t), Config{Workers: 1}).start()
	id := p.submit(request("held"))
	<-p.held
	postgres.Stop()
	close(p.resume)
	if _, err := p.Train(t.Context(), request("m")); wire.Code(err) != codes.Unavailable {
		t.Errorf("Train without a store gave %v", err)
	}
	postgres.Start()
	defer p.stop() // while the database is there
	p.wantSuccess(id, 1, 1)
	p.wantSuccess(p.submit(request("m")), 1, 1)
}

func TestBadRequestsMakeNoJob(t *testing.T) {
	p := newProcess(t, filepath.Join(t.TempDir(), "s.db"), Config{})
	for want, spoil := range map[string]func(*svmtreev1.TrainRequest){
		"bad model name":     func(r *svmtreev1.TrainRequest) { r.Model = "a/b" },
		"bad alias":          func(r *svmtreev1.TrainRequest) { r.Alias = "3" },
		"there are no rows":  func(r *svmtreev1.TrainRequest) { r.Rows = nil },
		"not both":           func(r *svmtreev1.TrainRequest) { r.DatasetId = "x" },
		"row 2":              func(r *svmtreev1.TrainRequest) { r.Rows[1].Features = []float64{1} },
		"cost":               func(r *svmtreev1.TrainRequest) { r.Options.Cost = new(-1.0) },
		"timeout is -1s":     func(r *svmtreev1.TrainRequest) { r.Timeout = durationpb.New(-time.Second) },
		"min_recall is 90":   func(r *svmtreev1.TrainRequest) { r.Gate = &svmtreev1.Gate{MinRecall: map[string]float64{"a": 90}} },
		"is NaN":             func(r *svmtreev1.TrainRequest) { r.Gate = &svmtreev1.Gate{MinAccuracy: math.NaN()} },
		"gate: there are no": func(r *svmtreev1.TrainRequest) { r.Gate = &svmtreev1.Gate{MinAccuracy: 0.9} },
		"no dataset":         func(r *svmtreev1.TrainRequest) { r.Gate = &svmtreev1.Gate{DatasetId: "x", MinAccuracy: 0.9} },
		"no threshold":       func(r *svmtreev1.TrainRequest) { r.Gate = &svmtreev1.Gate{Rows: rows()} },
	} {
		req := request("m")
		spoil(req)
		if _, err := p.Train(t.Context(), req); wire.Code(err) == codes.Internal || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	jobs, err := p.List(t.Context(), nil)
	check(t, err)
	if datasets, _, err := p.store.ListDatasets(t.Context(), store.Page{}); len(jobs.GetJobs())+len(datasets) > 0 {
		t.Errorf("%v and %v were stored (%v)", jobs, datasets, err)
	}
}
