package server_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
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
	watch, err := grpc_health_v1.NewHealthClient(s.Conn).Watch(ctx, &grpc_health_v1.HealthCheckRequest{Service: "svmtree.v1.SVMTreeService"})
	check(t, err)
	if health, err := watch.Recv(); health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		t.Fatalf("health is %v, %v", health, err)
	}
	upload := openUpload(ctx, t, s)

	go s.Stop()
	for err == nil {
		_, err = watch.Recv()
	}
	wantStatus(t, err, codes.Unavailable, "shutting down")
	wantStatus(t, server.CheckReady(ctx, s.HTTPAddr), codes.Unknown, "not ready")
	_, err = testenv.Get("http://" + s.HTTPAddr + "/healthz")
	check(t, err)
	check(t, upload.Send(&svmtreev1.UploadDatasetRequest{Rows: []*svmtreev1.Row{{Label: "a", Features: []float64{1}}}}))
	_, err = upload.CloseAndRecv()
	check(t, err)
	s.Stop()

	config.ShutdownTimeout = time.Millisecond
	s = servertest.Start(t, config)
	upload = openUpload(ctx, t, s)
	s.Stop()
	wantStatus(t, upload.RecvMsg(&svmtreev1.Dataset{}), codes.Unavailable)
}

// openUpload returns a call that is in flight until its client ends it.
func openUpload(ctx context.Context, t *testing.T, s *servertest.Server) svmtreev1.SVMTreeService_UploadDatasetClient {
	t.Helper()
	upload, err := s.UploadDataset(ctx)
	check(t, err)
	testenv.Eventually(t, func() error {
		if s.Sum("svmtree_calls_in_flight", `"stream"`) != 1 {
			return errors.New("the upload has not begun")
		}
		return nil
	})
	return upload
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

func TestShutdownFinishesAnHTTPCall(t *testing.T) {
	config := servertest.Config(t)
	config.ShutdownTimeout = time.Hour
	s := servertest.Start(t, config)
	body, sender := io.Pipe()
	replies := make(chan servertest.HTTPReply)
	go func() {
		reply, _ := servertest.TryRequest(t, &http.Transport{}, "POST", "http://"+s.RESTAddr+"/v2/repository/index", body)
		replies <- reply
	}()
	testenv.Eventually(t, func() error {
		if s.Sum("svmtree_calls_in_flight", `"call"`) != 1 {
			return errors.New("the call has not begun")
		}
		return nil
	})
	go s.Stop()
	testenv.Eventually(t, func() error {
		if _, err := testenv.Get("http://" + s.RESTAddr + "/v2"); err == nil {
			return errors.New("new calls are still taken")
		}
		return nil
	})
	sender.Close()
	if reply := <-replies; reply.Status != http.StatusOK {
		t.Errorf("got %v", reply)
	}
}
