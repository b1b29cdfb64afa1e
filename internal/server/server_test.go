package server_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var check, wantStatus = servertest.Check, servertest.WantStatus

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestModelsAreLoadedBeforeReady(t *testing.T) {
	config := servertest.Config(t)
	first := servertest.Start(t, config)
	first.TrainSet(t.Context(), data.Vehicle)
	first.Stop()
	if loaded := servertest.Start(t, config).Sum("svmtree_models_loaded"); loaded != 1 {
		t.Errorf("%v models are loaded, want 1", loaded)
	}
}

func TestPortInUse(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	config := servertest.Config(t)
	config.HTTPAddr = taken.Addr().String()
	_, err = server.Listen(config, zap.NewNop())
	wantStatus(t, err, codes.Unknown, "already in use", "--http-addr")
}

func TestRoles(t *testing.T) {
	config := servertest.Config(t)
	config.Role = server.RoleServe
	replica := servertest.Start(t, config)
	job, err := replica.Train(t.Context(), &svmtreev1.TrainRequest{Model: "toy", Rows: []*svmtreev1.Row{
		{Label: "a", Features: []float64{1}}, {Label: "b", Features: []float64{2}},
	}})
	check(t, err)
	if queued := replica.Sum("svmtree_jobs", `"queued"`); queued != 1 {
		t.Errorf("%v jobs wait for a worker, want 1", queued)
	}
	replica.Stop()

	config.Role = server.RoleTrain
	worker := servertest.Start(t, config)
	_, err = worker.GetJob(t.Context(), &svmtreev1.GetJobRequest{Id: job.GetId()})
	wantStatus(t, err, codes.Unimplemented)
	testenv.Eventually(t, func() error {
		if worker.Sum("svmtree_jobs_finished_total", `"succeeded"`) != 1 {
			return errors.New("the worker has not finished the job")
		}
		return nil
	})
}

func TestShutdownGoesUnreadyThenDrainsThenCutsOff(t *testing.T) {
	config := servertest.Config(t)
	config.ShutdownTimeout = time.Hour
	s, ctx := servertest.Start(t, config), t.Context()
	request := &svmtreev1.ClassifyRequest{Model: "vehicle", Rows: servertest.Rows(s.TrainSet(ctx, data.Vehicle))[:1]}
	watch, err := grpc_health_v1.NewHealthClient(s.Conn).Watch(ctx, &grpc_health_v1.HealthCheckRequest{Service: "svmtree.v1.SVMTreeService"})
	check(t, err)
	if health, err := watch.Recv(); health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		t.Fatalf("health is %v, %v", health, err)
	}
	stream, exchange := openStream(ctx, t, s, request)

	go s.Stop()
	for err == nil {
		_, err = watch.Recv()
	}
	wantStatus(t, err, codes.Unavailable, "shutting down")
	wantStatus(t, server.CheckReady(ctx, s.HTTPAddr), codes.Unknown, "not ready")
	_, err = testenv.Get("http://" + s.HTTPAddr + "/healthz")
	check(t, err)
	check(t, exchange())
	check(t, stream.CloseSend())
	s.Stop()

	config.ShutdownTimeout = time.Millisecond
	s = servertest.Start(t, config)
	stream, _ = openStream(ctx, t, s, request)
	s.Stop()
	_, err = stream.Recv()
	wantStatus(t, err, codes.Unavailable)
}

// openStream returns a stream that has been answered once, and a function that asks again.
func openStream(ctx context.Context, t *testing.T, s *servertest.Server, request *svmtreev1.ClassifyRequest) (svmtreev1.SVMTreeService_ClassifyStreamClient, func() error) {
	t.Helper()
	stream, err := s.ClassifyStream(ctx)
	check(t, err)
	exchange := func() error {
		_ = stream.Send(request) // Recv gives the cause of a failure
		_, err := stream.Recv()
		return err
	}
	check(t, exchange())
	return stream, exchange
}

func TestPprofOnlyOnRequest(t *testing.T) {
	config := servertest.Config(t)
	for _, config.Pprof = range []bool{false, true} {
		s := servertest.Start(t, config)
		page, err := testenv.Get("http://" + s.HTTPAddr + "/debug/pprof/goroutine?debug=1")
		if served := err == nil && strings.Contains(page, "goroutine profile"); served != config.Pprof {
			t.Errorf("with --pprof=%v: %v", config.Pprof, err)
		}
		if _, err := testenv.Get("http://" + s.HTTPAddr + "/debug/pprof/cmdline"); err == nil {
			t.Error("the command line, which may hold a token, is served")
		}
		s.Stop()
	}
}
