package faults

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const adminToken = "admin-token"

var asAdmin = grpc.WithPerRPCCredentials(bearer(adminToken))

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }

func (c *cluster) classifyWithToken(ctx context.Context, req *svmtreev1.ClassifyRequest, from *peer.Peer) error {
	c.tokenInUse.RLock()
	defer c.tokenInUse.RUnlock()
	_, err := c.balanced.Classify(ctx, req, grpc.Peer(from), grpc.PerRPCCredentials(bearer(c.token)))
	return err
}

// rollOut takes new versions through a shadow and a split to promotion or a
// rollback, and prunes behind them.
func (c *cluster) rollOut(t *testing.T) {
	ctx, rounds, pruned := t.Context(), byForm(2, 20), 0
	for round := range rounds {
		writer, other, req := c.direct[round%2], c.direct[(round+1)%2], trainRequest("m")
		req.Alias = "canary"
		c.version = writer.mustTrain(t, req, smallRows).GetVersion()
		split := &svmtreev1.SplitAliasRequest{Name: "m", Alias: "default", FromAlias: "canary"}
		_, err := writer.SplitAlias(ctx, split)
		check(t, err)
		c.waitForComparisons(t)

		split.Share = 0.5
		_, err = writer.SplitAlias(ctx, split)
		check(t, err)
		waitToServe(t, other, c.version)
		c.waitForLoad(t, round%2)

		live, err := other.SetAlias(ctx, &svmtreev1.SetAliasRequest{Name: "m", Alias: "default", FromAlias: "canary"})
		check(t, err)
		gone, err := other.PruneModel(ctx, &svmtreev1.PruneModelRequest{Name: "m", Keep: 1})
		check(t, err)
		pruned += len(gone.GetVersions())
		if round%2 == 1 {
			live, err = other.RollBack(ctx, &svmtreev1.RollBackRequest{Name: "m"})
			check(t, err)
		}
		waitToServe(t, writer, live.GetVersion())
	}
	if pruned < rounds {
		t.Errorf("only %d versions were pruned", pruned)
	}
	t.Logf("%d shadows and splits, and %d versions pruned", rounds, pruned)
}

// waitForComparisons returns once both replicas have given live rows to the newest version.
func (c *cluster) waitForComparisons(t *testing.T) {
	agreed := regexp.MustCompile(fmt.Sprintf(`svmtree_compared_rows_total\{candidate="%d",model="m",outcome="agree",version="\d+"\} [1-9]`, c.version))
	for i, replica := range c.replicas {
		testenv.Eventually(t, func() error {
			if !agreed.MatchString(replica.Metrics()) && !t.Failed() {
				return fmt.Errorf("replica %d has compared nothing with version %d", i, c.version)
			}
			return nil
		})
	}
}

func (c *cluster) writeTokens(t *testing.T, tokens ...string) {
	check(t, os.WriteFile(c.tokenFile+".new", []byte(strings.Join(tokens, "\n")), 0o600))
	check(t, os.Rename(c.tokenFile+".new", c.tokenFile))
}

// rotateTokens adds a token, moves the load to it and drops the old one. One
// replica is told by SIGHUP, and the other has to notice.
func (c *cluster) rotateTokens(t *testing.T) {
	publish := func(token string, want codes.Code, tokens ...string) {
		c.writeTokens(t, tokens...)
		c.replicas[0].Signal(syscall.SIGHUP)
		for i, replica := range c.replicas {
			caller := dial(replica, grpc.WithPerRPCCredentials(bearer(token)))
			testenv.Eventually(t, func() error {
				if _, err := caller.classify(t.Context(), "m", smallRows); status.Code(err) != want {
					return fmt.Errorf("replica %d answers %v to %s, want %v", i, status.Code(err), token, want)
				}
				return nil
			})
		}
	}
	for round := range byForm(1, 5) {
		old, next := c.token, fmt.Sprint("token-", round+1)
		publish(next, codes.OK, old, next)
		c.tokenInUse.Lock()
		c.token = next
		c.tokenInUse.Unlock()
		publish(old, codes.Unauthenticated, next)
		c.waitForLoad(t, round%2)
	}
}
