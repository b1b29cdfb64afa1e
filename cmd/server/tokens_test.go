package main

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestTokensRotateWithoutARestart(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a real server")
	}
	file := filepath.Join(t.TempDir(), "tokens")
	write := func(tokens string) { check(t, os.WriteFile(file, []byte(tokens), 0o600)) }
	write("old\n")
	s := testenv.StartServer(t, "--token-file", file)
	client := svmtreev1.NewSVMTreeServiceClient(s.Dial())
	await := func(want map[string]codes.Code) {
		t.Helper()
		testenv.Eventually(t, func() error {
			for token, code := range want {
				if _, err := client.ListJobs(servertest.WithToken(t.Context(), token), &svmtreev1.ListJobsRequest{}); status.Code(err) != code {
					return fmt.Errorf("token %q gave %w, want %v", token, err, code)
				}
			}
			return nil
		})
	}

	write("new\nold\n")
	await(map[string]codes.Code{"old": codes.OK, "new": codes.OK})

	write("")
	s.Signal(syscall.SIGHUP)
	s.WaitForLog("keeping the previous tokens")
	await(map[string]codes.Code{"old": codes.OK, "": codes.Unauthenticated})

	write("new\n")
	s.Signal(syscall.SIGHUP)
	await(map[string]codes.Code{"old": codes.Unauthenticated, "new": codes.OK})
	s.Stop()
}
