package jobs

import (
	"context"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/testenv"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// TestLaterRequestWins starts with versions 1 and 2 of a model and a job that is held.
func TestLaterRequestWins(t *testing.T) {
	superseded := func(p *process, slow string, version, live int32) {
		p.t.Helper()
		p.resume <- struct{}{}
		if job := p.wantSuccess(slow, version, 1); !job.GetSuperseded() {
			p.t.Errorf("the job does not say that it left the alias: %v", job)
		}
		p.wantServing("held", live)
	}
	cases := map[string]func(t *testing.T, p *process, slow string){
		"a newer job": func(_ *testing.T, p *process, slow string) {
			p.trainNow("", 3)
			superseded(p, slow, 4, 3)
		},
		"a rollback": func(t *testing.T, p *process, slow string) {
			_, err := p.models.RollBack(t.Context(), &svmtreev1.RollBackRequest{Name: "held"})
			check(t, err)
			superseded(p, slow, 3, 1)
		},
		"a deletion": func(t *testing.T, p *process, slow string) {
			check(t, p.models.Delete(t.Context(), &svmtreev1.DeleteModelRequest{Name: "held", All: true}))
			p.resume <- struct{}{}
			p.wantFailure(slow, codes.FailedPrecondition, "was deleted after this job was asked for", 1)
			p.trainNow("", 3)
		},
		"nothing that touches its alias": func(t *testing.T, p *process, slow string) {
			p.trainNow("canary", 3)
			check(t, p.models.Delete(t.Context(), &svmtreev1.DeleteModelRequest{Name: "held", Version: 1}))
			p.resume <- struct{}{}
			p.wantSuccess(slow, 4, 1)
			p.wantServing("held", 4)
			history, err := p.models.History(t.Context(), &svmtreev1.ListChangesRequest{Name: "held"})
			if check(t, err); history.GetChanges()[0].GetRole() != "admin" {
				t.Errorf("the job's move lacks its caller's role: %v", history)
			}
		},
	}
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				p := newProcess(t, newStore(t), Config{Workers: 2})
				hold := p.compute
				p.compute = func(ctx context.Context, work task) (result, error) {
					if work.Origin.Role == "admin" {
						return hold(ctx, work)
					}
					return p.perform(ctx, work)
				}
				p.start().trainNow("", 1)
				p.trainNow("", 2)
				slow, err := p.Train(store.WithOrigin(t.Context(), store.Origin{Role: "admin"}), request("held"))
				check(t, err)
				<-p.held
				test(t, p, slow.GetId())
			})
		}
	})
}

func (p *process) trainNow(alias string, version int32) {
	p.t.Helper()
	req := request("held")
	req.Alias = alias
	p.wantSuccess(p.submit(req), version, 1)
}

func TestRetrainingOnEachStore(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		p, first := newProcess(t, newStore(t), Config{Workers: 1}).start(), request("m")
		first.RequestId = "nightly"
		p.wantSuccess(p.submit(first), 1, 1)

		lossy := request("m")
		lossy.Rows[2].Label, lossy.Rows[3].Label = "c", "c"
		job := p.wait(p.submit(lossy))
		if job.GetVersion() != 2 || codes.Code(job.GetError().GetCode()) != codes.FailedPrecondition || !strings.Contains(job.GetError().GetMessage(), `lacks the classes "b"`) {
			t.Errorf("a model that lost a class gave %v", job)
		}
		p.wantServing("m", 1)

		worse := request("m")
		worse.Gate = &svmtreev1.Gate{NoWorseThanLive: true, Rows: append(rows(), rows()...)}
		worse.Rows[1].Label = "b"
		worse.Options.Gamma = new(1000.0)
		if job := p.wantFailure(p.submit(worse), codes.FailedPrecondition, "is 0.75, below the live version's 1", 1); job.GetGate().GetLiveScore() != 1 {
			t.Errorf("the gate's scores are %v", job.GetGate())
		}
		worse.Rows = rows()
		p.wantSuccess(p.submit(worse), 3, 1)
		lossy.Replace = true
		p.wantSuccess(p.submit(lossy), 4, 1)
		p.wantServing("m", 4)

		check(t, p.models.Delete(t.Context(), &svmtreev1.DeleteModelRequest{Name: "m", All: true}))
		if job, err := p.Train(t.Context(), first); problem.KindOf(err) != problem.Conflict || !strings.Contains(err.Error(), "m@1, which has since been deleted") {
			t.Errorf("replaying the request gave %v, %v", job, err)
		}
	})
}

func TestRetrainingKeepsProbabilities(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		p, version := newProcess(t, newStore(t), Config{Workers: 1}).start(), int32(0)
		retrain := func(req *svmtreev1.TrainRequest, want modelv1.Choice) {
			t.Helper()
			version++
			if got := p.wantSuccess(p.submit(req), version, 1).GetTraining().GetOptions().GetCalibrate(); got != want {
				t.Errorf("version %d has calibrate %v, want %v", version, got, want)
			}
		}
		given, tuned, off := request("m"), request("m"), request("m")
		tuned.Options, off.Options.Calibrate = nil, modelv1.Choice_CHOICE_OFF
		retrain(given, modelv1.Choice_CHOICE_OFF)
		retrain(given, modelv1.Choice_CHOICE_OFF)
		retrain(tuned, modelv1.Choice_CHOICE_ON)
		retrain(tuned, modelv1.Choice_CHOICE_ON)
		retrain(given, modelv1.Choice_CHOICE_AUTO)

		if job := p.wait(p.submit(off)); !strings.Contains(job.GetError().GetMessage(), "it gives no probabilities") {
			t.Errorf("a model without probabilities gave %v", job)
		}
		move := &svmtreev1.SetAliasRequest{Name: "m", Alias: store.DefaultAlias, Version: version + 1}
		if _, err := p.models.SetAlias(t.Context(), move); problem.KindOf(err) != problem.Conflict {
			t.Errorf("moving the alias to it gave %v", err)
		}
		p.wantServing("m", version)
		move.Replace = true
		_, err := p.models.SetAlias(t.Context(), move)
		check(t, err)
	})
}
