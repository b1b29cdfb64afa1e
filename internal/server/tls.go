package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"sync"

	"go.uber.org/zap"
)

// TLSFiles names the PEM files of a server's identity. With ClientCA, callers
// must show a certificate that it signed.
type TLSFiles struct{ Cert, Key, ClientCA string }

// pemTexts is what those files hold.
type pemTexts struct{ cert, key, clientCA string }

// certificates follows the files. They are read at each handshake, which costs
// little beside it and catches every way of replacing them.
type certificates struct {
	files TLSFiles
	log   *zap.Logger

	mu     sync.Mutex
	texts  pemTexts
	config *tls.Config
}

// follow returns a configuration that follows the files, or nil if there are none.
func (f TLSFiles) follow(log *zap.Logger) (*tls.Config, error) {
	if f.Cert == "" {
		return nil, nil
	}
	c := &certificates{files: f, log: log}
	if err := c.refresh(); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: c.current}, nil
}

// current keeps the last good files through a rotation that is half done.
func (c *certificates) current(*tls.ClientHelloInfo) (*tls.Config, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		c.log.Warn("keeping the previous certificates", zap.Error(err))
	}
	return c.config, nil
}

func (c *certificates) refresh() error {
	texts, err := c.files.read()
	if err != nil || (c.config != nil && texts == c.texts) {
		return err
	}
	identity, err := tls.X509KeyPair([]byte(texts.cert), []byte(texts.key))
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{identity}}
	if c.files.ClientCA != "" {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.SessionTicketsDisabled = true // so that each connection is checked against the present CA
		if !config.ClientCAs.AppendCertsFromPEM([]byte(texts.clientCA)) {
			return fmt.Errorf("--tls-client-ca: %s holds no PEM certificate", c.files.ClientCA)
		}
	}
	c.texts, c.config = texts, config
	c.log.Info("loaded certificates", zap.Time("expires", identity.Leaf.NotAfter))
	return nil
}

func (f TLSFiles) read() (pemTexts, error) {
	var failed error
	read := func(flag, path string) string {
		if path == "" {
			return ""
		}
		text, err := os.ReadFile(path)
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s: %w", flag, err))
		}
		return string(text)
	}
	texts := pemTexts{read("--tls-cert", f.Cert), read("--tls-key", f.Key), read("--tls-client-ca", f.ClientCA)}
	return texts, failed
}
