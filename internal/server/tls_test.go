package server_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"

	"github.com/svmtree/svmtree/internal/server"
	"github.com/svmtree/svmtree/internal/server/servertest"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// identity is a self-signed certificate for loopback, and so its own CA.
type identity struct{ cert, key []byte }

func newIdentity(t *testing.T) identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	return identity{pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})}
}

func tlsConfig(t *testing.T, own identity) server.Config {
	t.Helper()
	config, dir := servertest.Config(t), t.TempDir()
	config.TLS = server.TLSFiles{Cert: filepath.Join(dir, "cert.pem"), Key: filepath.Join(dir, "key.pem")}
	write(t, config.TLS.Cert, own.cert)
	write(t, config.TLS.Key, own.key)
	return config
}

func write(t *testing.T, path string, text []byte) {
	t.Helper()
	check(t, os.WriteFile(path, text, 0o600))
}

// callOverTLS makes a call on a new connection.
func callOverTLS(t *testing.T, s *servertest.Server, trusted identity, shown ...identity) error {
	t.Helper()
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(trusted.cert)
	for _, own := range shown {
		pair, err := tls.X509KeyPair(own.cert, own.key)
		check(t, err)
		config.Certificates = append(config.Certificates, pair)
	}
	conn := servertest.Dial(t, s.GRPCAddr, grpc.WithTransportCredentials(credentials.NewTLS(config)))
	_, err := svmtreev1.NewSVMTreeServiceClient(conn).ListModels(t.Context(), &svmtreev1.ListModelsRequest{})
	return err
}

func TestCertificateIsReloaded(t *testing.T) {
	old, renewed := newIdentity(t), newIdentity(t)
	config := tlsConfig(t, old)
	s := servertest.Start(t, config)
	check(t, callOverTLS(t, s, old))
	_, err := s.ListModels(t.Context(), &svmtreev1.ListModelsRequest{}) // in clear text
	wantStatus(t, err, codes.Unavailable)

	write(t, config.TLS.Cert, renewed.cert)
	check(t, callOverTLS(t, s, old)) // the key does not match yet
	write(t, config.TLS.Key, renewed.key)
	check(t, callOverTLS(t, s, renewed))
	wantStatus(t, callOverTLS(t, s, old), codes.Unavailable, "certificate")
}

func TestMutualTLSFollowsItsCA(t *testing.T) {
	own, friend, stranger := newIdentity(t), newIdentity(t), newIdentity(t)
	config := tlsConfig(t, own)
	config.TLS.ClientCA = filepath.Join(t.TempDir(), "ca.pem")
	write(t, config.TLS.ClientCA, []byte("no PEM here"))
	_, err := server.Listen(config, zap.NewNop())
	wantStatus(t, err, codes.Unknown, "--tls-client-ca")

	write(t, config.TLS.ClientCA, friend.cert)
	s := servertest.Start(t, config)
	check(t, callOverTLS(t, s, own, friend))
	wantStatus(t, callOverTLS(t, s, own), codes.Unavailable)
	wantStatus(t, callOverTLS(t, s, own, stranger), codes.Unavailable)

	write(t, config.TLS.ClientCA, stranger.cert)
	check(t, callOverTLS(t, s, own, stranger))
	wantStatus(t, callOverTLS(t, s, own, friend), codes.Unavailable)
}
