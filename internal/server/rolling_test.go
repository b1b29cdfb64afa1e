package server_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestRollingRestartFailsNoCall(t *testing.T) {
	configs := []server.Config{servertest.Config(t), servertest.Config(t)}
	replicas, addresses := make([]*servertest.Server, len(configs)), make([]resolver.Address, len(configs))
	request := &svmtreev1.ClassifyRequest{Model: "vehicle"}
	for i, config := range configs {
		replicas[i] = servertest.Start(t, config)
		request.Rows = servertest.Rows(replicas[i].TrainSet(t.Context(), data.Vehicle))[:1]
		addresses[i].Addr = replicas[i].GRPCAddr
	}
	names := manual.NewBuilderWithScheme("replicas")
	names.InitialState(resolver.State{Addresses: slices.Clone(addresses)})
	client := svmtreev1.NewSVMTreeServiceClient(servertest.Dial(t, "replicas:///all", grpc.WithResolvers(names),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`)))

	running, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for range 4 {
		callers.Go(func() {
			for running.Err() == nil {
				if _, err := client.Classify(t.Context(), request); err != nil {
					t.Errorf("a call failed: %v", err)
					return
				}
			}
		})
	}
	awaitTraffic := func(replica *servertest.Server) {
		testenv.Eventually(t, func() error {
			if rows := replica.Sum("svmtree_rows_total"); rows < 50 && !t.Failed() {
				return fmt.Errorf("the replica has answered %v calls", rows)
			}
			return nil
		})
	}
	awaitTraffic(replicas[0])
	awaitTraffic(replicas[1])
	for i := range replicas {
		replicas[i].Stop()
		replicas[i] = servertest.Start(t, configs[i])
		addresses[i].Addr = replicas[i].GRPCAddr
		names.UpdateState(resolver.State{Addresses: slices.Clone(addresses)})
		awaitTraffic(replicas[i])
	}
}
