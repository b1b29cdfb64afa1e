package cli

import (
	"context"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// open makes an idle channel, so none of these addresses is resolved or dialled.
func TestTokenLeavesLoopbackInClearTextOnlyWhenTold(t *testing.T) {
	for line, refused := range map[string]bool{
		"--server 127.0.0.1:1 --token t":                           false,
		"--server [::1]:1 --token t":                               false,
		"--server localhost:1 --token t":                           false,
		"--server 192.0.2.1:1 --token t":                           true,
		"--server localhost.invalid:1 --token t":                   true,
		"--server 127.0.0.1.invalid:1 --token t":                   true,
		"--server 192.0.2.1:1":                                     false,
		"--server 192.0.2.1:1 --token t --tls":                     false,
		"--server 192.0.2.1:1 --token t --allow-cleartext-token":   false,
		"--server 192.0.2.1:1 --token t --tls-server-name svmtree": false,
	} {
		var c connection
		if err := c.declareFlags().Parse(strings.Fields(line)); err != nil {
			t.Fatal(err)
		}
		channel, err := c.open()
		if err == nil {
			channel.Close()
		}
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "--allow-cleartext-token") {
			t.Errorf("%s: got %v, want refusal: %v", line, err, refused)
		}
	}
}

// tokenEcho refuses a call, quoting the token that it came with.
type tokenEcho struct{ oneModel }

func (tokenEcho) ListJobs(ctx context.Context, _ *svmtreev1.ListJobsRequest) (*svmtreev1.ListJobsResponse, error) {
	return nil, status.Errorf(codes.Unauthenticated, "%v", metadata.ValueFromIncomingContext(ctx, "authorization"))
}

func TestTokenComesFromFlagFileOrEnvironment(t *testing.T) {
	address := serve(t, tokenEcho{})
	t.Setenv("SVMTREE_TOKEN", "from-variable")
	runAt(address, "jobs", "list").expect(t, exitFailure, "[Bearer from-variable]")
	runAt(address, "jobs", "list", "--token", "from-flag").expect(t, exitFailure, "[Bearer from-flag]")
	runAt(address, "jobs", "list", "--token-file", fileWith(t, "token", "from-file\r\n")).expect(t, exitFailure, "[Bearer from-file]")
	if help := runAt(address, "--help").stdout; strings.Contains(help, "from-variable") {
		t.Errorf("--help shows the token:\n%s", help)
	}
}
