package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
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

func TestMutualTLS(t *testing.T) {
	// httptest lends its self-signed certificate for 127.0.0.1 to both ends.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	pair := lender.TLS.Certificates[0]
	keyBytes, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	cert := fileWith(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	key := fileWith(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes})))
	config := &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}
	address := serve(t, twoPages{}, grpc.Creds(credentials.NewTLS(config)))

	list := func(flags ...string) outcome { return runAt(address, append(flags, "datasets", "list")...) }
	list("--tls-ca", cert, "--tls-client-cert", cert, "--tls-client-key", key).expect(t, 0, "")
	list().expect(t, exitFailure, "add --tls")
	list("--tls").expect(t, exitFailure, "failed to verify certificate")
	list("--tls-ca", cert).expect(t, exitFailure, "check the --tls flags")
	list("--tls-ca", cert, "--tls-server-name", "other").expect(t, exitFailure, "not other")
	list("--tls-ca", key).expect(t, exitUsage, "no PEM certificate")
}
