package server_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestBrokenAliasLeavesAReplicaUnreadyButMendable(t *testing.T) {
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		config := servertest.Config(t)
		config.Store = newStore(t)
		good := servertest.Start(t, config)
		rows := []*svmtreev1.Row{{Features: []float64{0}, Label: "a"}, {Features: []float64{1}, Label: "b"}}
		_, err := good.Train(t.Context(), &svmtreev1.TrainRequest{Model: "m", Rows: rows, Wait: true})
		servertest.Check(t, err)
		s, err := store.Open(t.Context(), config.Store)
		servertest.Check(t, err)
		_, err = s.AddVersion(t.Context(), store.NewVersion{Name: "m", File: []byte("damaged")})
		servertest.Check(t, errors.Join(err, s.Close()))

		restarted, err := server.Listen(config, zap.NewNop())
		servertest.Check(t, err)
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- restarted.Run(ctx) }()
		defer func() { stop(); servertest.Check(t, <-ended) }()
		client, call := svmtreev1.NewSVMTreeServiceClient(servertest.Dial(t, restarted.GRPCAddr())), &svmtreev1.ClassifyRequest{Model: "m", Rows: rows}
		_, err = client.Classify(ctx, call, grpc.WaitForReady(true))
		servertest.WantStatus(t, err, codes.DataLoss, "m@2")
		if err := server.CheckReady(ctx, restarted.HTTPAddr()); err == nil || !strings.Contains(err.Error(), "503") {
			t.Errorf("the probe gave %v", err)
		}

		// The running replica keeps the version that it had, and its place.
		testenv.Eventually(t, func() error {
			if good.Sum("svmtree_models_failed") == 0 {
				return errors.New("the damaged version has not been tried")
			}
			return nil
		})
		_, err = good.Classify(ctx, call)
		servertest.Check(t, errors.Join(err, server.CheckReady(ctx, good.HTTPAddr)))

		_, err = client.RollBack(ctx, &svmtreev1.RollBackRequest{Name: "m"})
		servertest.Check(t, err)
		testenv.Eventually(t, func() error { return server.CheckReady(ctx, restarted.HTTPAddr()) })
	})
}
