package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"

	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/server/servertest"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func tlsConfig(t *testing.T, own servertest.Identity) server.Config {
	t.Helper()
	config, dir := servertest.Config(t), t.TempDir()
	config.TLS = server.TLSFiles{Cert: filepath.Join(dir, "cert.pem"), Key: filepath.Join(dir, "key.pem")}
	write(t, config.TLS.Cert, own.Cert)
	write(t, config.TLS.Key, own.Key)
	return config
}

func write(t *testing.T, path string, text []byte) {
	t.Helper()
	check(t, os.WriteFile(path, text, 0o600))
}

// callOverTLS makes a call on a new connection, and checks that HTTP fares the same.
func callOverTLS(t *testing.T, s *servertest.Server, trusted servertest.Identity, shown ...servertest.Identity) error {
	t.Helper()
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(trusted.Cert)
	for _, own := range shown {
		pair, err := tls.X509KeyPair(own.Cert, own.Key)
		check(t, err)
		config.Certificates = append(config.Certificates, pair)
	}
	conn := servertest.Dial(t, s.GRPCAddr, grpc.WithTransportCredentials(credentials.NewTLS(config)))
	_, err := svmtreev1.NewSVMTreeServiceClient(conn).ListModels(t.Context(), &svmtreev1.ListModelsRequest{})
	reply, httpErr := servertest.TryRequest(t, &http.Transport{TLSClientConfig: config}, "GET", "https://"+s.RESTAddr+"/v2", nil)
	if (err == nil) != (reply.Status == http.StatusOK) {
		t.Errorf("gRPC gave %v, but HTTP %v, %v", err, reply, httpErr)
	}
	return err
}

func TestCertificateIsReloaded(t *testing.T) {
	old, renewed := servertest.NewIdentity(t), servertest.NewIdentity(t)
	config := tlsConfig(t, old)
	s := servertest.Start(t, config)
	check(t, callOverTLS(t, s, old))
	_, err := s.ListModels(t.Context(), &svmtreev1.ListModelsRequest{}) // in clear text
	wantStatus(t, err, codes.Unavailable)

	write(t, config.TLS.Cert, renewed.Cert)
	check(t, callOverTLS(t, s, old)) // the key does not match yet
	write(t, config.TLS.Key, renewed.Key)
	check(t, callOverTLS(t, s, renewed))
	wantStatus(t, callOverTLS(t, s, old), codes.Unavailable, "certificate")
}

func TestMutualTLSFollowsItsCA(t *testing.T) {
	own, friend, stranger := servertest.NewIdentity(t), servertest.NewIdentity(t), servertest.NewIdentity(t)
	config := tlsConfig(t, own)
	config.TLS.ClientCA = filepath.Join(t.TempDir(), "ca.pem")
	write(t, config.TLS.ClientCA, []byte("no PEM here"))
	_, err := server.Listen(config, zap.NewNop())
	wantStatus(t, err, codes.Unknown, "--tls-client-ca")

	write(t, config.TLS.ClientCA, friend.Cert)
	s := servertest.Start(t, config)
	check(t, callOverTLS(t, s, own, friend))
	wantStatus(t, callOverTLS(t, s, own), codes.Unavailable)
	wantStatus(t, callOverTLS(t, s, own, stranger), codes.Unavailable)

	write(t, config.TLS.ClientCA, stranger.Cert)
	check(t, callOverTLS(t, s, own, stranger))
	wantStatus(t, callOverTLS(t, s, own, friend), codes.Unavailable)
}
