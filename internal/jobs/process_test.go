package jobs

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/rollout"
	"github.com/svmtree/svmtree/internal/store"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// process is what one server has of the job machinery.
type process struct {
	*Queue
	t    testing.TB
	stop func()
	// held gets the context of each job for the model "held", which then waits
	// for resume or for that context.
	held   chan context.Context
	resume chan struct{}
}

// newProcess returns a process that has yet to be started.
func newProcess(t testing.TB, location string, config Config) *process {
	t.Helper()
	s, err := store.Open(t.Context(), location)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	config.Budget = cmp.Or(config.Budget, compute.New(2, 256<<20))
	q, err := New(s, &rollout.Manager{Store: s, Registry: registry.New(s, registry.Config{}), Log: zap.NewNop()}, config)
	check(t, err)
	p := &process{Queue: q, t: t, held: make(chan context.Context, 10), resume: make(chan struct{})}
	q.compute = func(ctx context.Context, work task) (result, error) {
		switch work.Model {
		case "panics":
			panic("a bug")
		case "held":
			work.enter("held")
			p.held <- ctx
			select {
			case <-ctx.Done():
				return result{}, ctx.Err()
			case <-p.resume:
			}
		}
		return q.perform(ctx, work)
	}
	return p
}

func (p *process) start() *process {
	ctx, cancel := context.WithCancel(p.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := p.Run(ctx); err != nil {
			p.t.Error(err)
		}
	})
	p.stop = func() { cancel(); running.Wait() }
	p.t.Cleanup(p.stop)
	return p
}

func rows() []*svmtreev1.Row {
	return []*svmtreev1.Row{
		{Features: []float64{0, 0.1}, Label: "a"}, {Features: []float64{0.2, 0}, Label: "a"},
		{Features: []float64{3, 3.1}, Label: "b"}, {Features: []float64{3.2, 3}, Label: "b"},
	}
}

func request(model string) *svmtreev1.TrainRequest {
	return &svmtreev1.TrainRequest{Model: model, Rows: rows(), Options: &modelv1.TrainOptions{Cost: new(10.0), Gamma: new(1.0)}}
}

func (p *process) submit(req *svmtreev1.TrainRequest) string {
	p.t.Helper()
	job, err := p.Train(p.t.Context(), req)
	check(p.t, err)
	return job.GetId()
}

func (p *process) wait(id string) *svmtreev1.Job {
	p.t.Helper()
	job, err := p.Wait(p.t.Context(), &svmtreev1.Job{Id: id})
	check(p.t, err)
	return job
}

func (p *process) wantSuccess(id string, version, attempts int32) *svmtreev1.Job {
	p.t.Helper()
	job := p.wait(id)
	if job.GetState() != svmtreev1.JobState_JOB_STATE_SUCCEEDED || job.GetVersion() != version || job.GetAttempts() != attempts {
		p.t.Fatalf("got %v, want version %d after %d attempts", job, version, attempts)
	}
	return job
}

func (p *process) wantFailure(id string, code codes.Code, text string, attempts int32) *svmtreev1.Job {
	p.t.Helper()
	job := p.wait(id)
	if failed := job.GetError(); job.GetState() != svmtreev1.JobState_JOB_STATE_FAILED || codes.Code(failed.GetCode()) != code ||
		!strings.Contains(failed.GetMessage(), text) || job.GetAttempts() != attempts || job.GetVersion() != 0 {
		p.t.Fatalf("got %v, want %v with %q after %d attempts", job, code, text, attempts)
	}
	return job
}

func (p *process) wantServing(ref string, version int32) {
	p.t.Helper()
	if l, err := p.models.Registry.Resolve(p.t.Context(), ref); err != nil || l.Version != version {
		p.t.Fatalf("%s is %v (%v), want version %d", ref, l, err, version)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
