package faults

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/health" // lets the client skip a draining replica
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// balancing has no retry policy, so that it hides no failure.
const balancing = `{"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}}`

// cluster is two replicas and two workers on one PostgreSQL.
type cluster struct {
	postgres          *testenv.Postgres
	replicas, workers [2]*testenv.Server
	direct            [2]client
	balanced          client
	version           int32 // the newest of the model "m"

	tokenFile  string // of the steady load
	token      string
	tokenInUse sync.RWMutex    // read-locked through each call
	answered   [2]atomic.Int64 // calls of the steady load, by replica
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{postgres: testenv.StartPostgres(t)}
	store := c.postgres.NewDatabase(t)
	c.tokenFile = filepath.Join(t.TempDir(), "tokens")
	c.token = "token-0"
	c.writeTokens(t, c.token)
	var addresses []resolver.Address
	for i := range 2 {
		c.replicas[i] = testenv.StartServer(t, "--store", store, "--role", "serve", "--job-lease", lease, "--drain-delay", "500ms",
			"--token", adminToken, "--classify-token-file", c.tokenFile)
		c.workers[i] = testenv.StartServer(t, "--store", store, "--role", "train", "--job-lease", lease)
		c.direct[i] = dial(c.replicas[i], asAdmin)
		addresses = append(addresses, resolver.Address{Addr: c.replicas[i].GRPCAddr})
	}
	both := manual.NewBuilderWithScheme("replicas")
	both.InitialState(resolver.State{Addresses: addresses})
	conn, err := grpc.NewClient("replicas:///svmtree", grpc.WithResolvers(both), grpc.WithDefaultServiceConfig(balancing),
		grpc.WithTransportCredentials(insecure.NewCredentials()), reconnectAtOnce)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	c.balanced = client{svmtreev1.NewSVMTreeServiceClient(conn)}
	return c
}

// load classifies steadily until stop is called. Any failure fails the test.
func (c *cluster) load(t *testing.T) (stop func()) {
	req := &svmtreev1.ClassifyRequest{Model: "m", Rows: []*svmtreev1.Row{{Features: smallRows.Row(0)}}}
	addresses := []string{c.replicas[0].GRPCAddr, c.replicas[1].GRPCAddr}
	ctx, cancel := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(4 * time.Millisecond) {
				var from peer.Peer
				if err := c.classifyWithToken(context.WithoutCancel(ctx), req, &from); err != nil {
					t.Errorf("a call of the steady load failed: %v", err)
					return
				}
				c.answered[slices.Index(addresses, from.Addr.String())].Add(1)
			}
		})
	}
	return func() { cancel(); callers.Wait() }
}

// waitForLoad returns once a replica has answered some more of the steady load.
func (c *cluster) waitForLoad(t *testing.T, replica int) {
	before := c.answered[replica].Load()
	testenv.Eventually(t, func() error {
		if c.answered[replica].Load() < before+20 && !t.Failed() {
			return fmt.Errorf("replica %d gets no calls", replica)
		}
		return nil
	})
}

// swap trains a version through one replica and returns how long the other took
// to serve it by name.
func (c *cluster) swap(t *testing.T) time.Duration {
	writer, other := c.direct[c.version%2], c.direct[(c.version+1)%2]
	c.version = writer.mustTrain(t, trainRequest("m"), smallRows).GetVersion()
	returned := time.Now()
	if got, err := writer.classify(t.Context(), "m", smallRows); got != c.version {
		t.Fatalf("the replica that trained version %d serves %d (%v)", c.version, got, err)
	}
	if c.version%3 == 0 { // not always, since asking makes a replica catch up
		_, err := other.classify(t.Context(), fmt.Sprint("m@", c.version), smallRows)
		check(t, err)
	}
	waitToServe(t, other, c.version)
	return time.Since(returned)
}

func waitToServe(t *testing.T, replica client, version int32) {
	testenv.Eventually(t, func() error {
		got, err := replica.classify(t.Context(), "m", smallRows)
		if check(t, err); got != version {
			return fmt.Errorf("it serves version %d, not %d", got, version)
		}
		return nil
	})
}

func (c *cluster) swapVersions(t *testing.T) {
	swaps, slowest := byForm(5, 50), time.Duration(0)
	for range swaps {
		slowest = max(slowest, c.swap(t))
	}
	wantWithin(t, fmt.Sprintf("the slowest of %d swaps to reach the other replica", swaps), slowest, time.Second)

	_, err := c.direct[0].SetAlias(t.Context(), &svmtreev1.SetAliasRequest{Name: "m", Alias: "default", Version: 1})
	check(t, err)
	moved := time.Now()
	waitToServe(t, c.direct[1], 1)
	wantWithin(t, "a rollback to reach the other replica", time.Since(moved), time.Second)
}

func (c *cluster) restartReplicas(t *testing.T) {
	for i, replica := range c.replicas {
		replica.Restart()
		c.direct[i] = dial(replica, asAdmin)
		c.waitForLoad(t, i)
	}
}

func (c *cluster) killWorker(t *testing.T) {
	id := c.direct[0].startJob(t, "interrupted")
	var busy *testenv.Server
	for deadline := time.Now().Add(time.Minute); busy == nil; time.Sleep(time.Millisecond) {
		for _, worker := range c.workers {
			if strings.Contains(worker.Logs(), id) {
				busy = worker
			}
		}
		if time.Now().After(deadline) {
			t.Fatal("no worker started the job")
		}
	}
	busy.Kill()
	killed := time.Now()
	c.direct[1].wantOneVersion(t, id)
	wantWithin(t, "from killing a worker to its job's end", time.Since(killed), 30*time.Second)
	busy.Restart()
}

func (c *cluster) restartDatabase(t *testing.T) {
	c.postgres.Stop()
	for i, replica := range c.replicas {
		asked := time.Now()
		if _, err := c.direct[i].train(t.Context(), trainRequest("m"), smallRows); status.Code(err) != codes.Unavailable {
			t.Errorf("a write without the database gave %v", err)
		}
		wantWithin(t, "refusing a write", time.Since(asked), time.Second)
		replica.WaitForLog("cannot read the store")
		c.waitForLoad(t, i)
		_, err := testenv.Get("http://" + replica.HTTPAddr + "/readyz")
		check(t, err)
	}
	c.postgres.Start()
	for _, replica := range c.replicas {
		replica.WaitForLog("the store is back")
	}
	c.swap(t)
	c.swap(t)
}

func TestNoCallFailsInACluster(t *testing.T) {
	skipIfShort(t)
	c := startCluster(t)
	c.swap(t)
	stop := c.load(t)
	defer stop()
	for _, fault := range []func(*testing.T){c.swapVersions, c.rollOut, c.rotateTokens, c.restartReplicas, c.killWorker, c.restartDatabase} {
		fault(t)
	}
	t.Logf("the replicas answered %d and %d calls", c.answered[0].Load(), c.answered[1].Load())
	for _, server := range append(c.replicas[:], c.workers[:]...) {
		if strings.Contains(server.Logs(), testenv.PostgresPassword) {
			t.Error("a log holds the database's password")
		}
	}
}
