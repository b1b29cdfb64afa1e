package server

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These tests only check settings: they bind nothing.

func TestListeningBeyondLoopbackNeedsAGuard(t *testing.T) {
	serverTLS := TLSFiles{Cert: "cert.pem", Key: "key.pem"}
	for name, c := range map[string]struct {
		set     func(*Config)
		allowed bool
	}{
		"nothing":        {func(*Config) {}, false},
		"TLS alone":      {func(c *Config) { c.TLS = serverTLS }, false},
		"token":          {func(c *Config) { c.Token.Value = "t" }, true},
		"classify token": {func(c *Config) { c.ClassifyToken.File = "t" }, true},
		"mutual TLS":     {func(c *Config) { c.TLS, c.TLS.ClientCA = serverTLS, "ca.pem" }, true},
		"service mesh":   {func(c *Config) { c.AllowUnauthenticated = true }, true},
		"health only":    {func(c *Config) { c.Role = RoleTrain }, true},
	} {
		for addr, loopback := range map[string]bool{":0": false, "0.0.0.0:0": false, "[::]:0": false, "127.0.0.1:0": true, "[::1]:0": true} {
			grpc, rest := DefaultConfig(), DefaultConfig()
			grpc.GRPCAddr, rest.RESTAddr = addr, addr
			for flag, config := range map[string]Config{"--grpc-addr": grpc, "--rest-addr": rest} {
				c.set(&config)
				err := config.check()
				if (err == nil) != (c.allowed || loopback) || (err != nil && (!strings.HasPrefix(err.Error(), flag) || !strings.Contains(err.Error(), "--token"))) {
					t.Errorf("%s with %s %s: %v", name, flag, addr, err)
				}
			}
		}
	}
}

func TestTokens(t *testing.T) {
	file := func(text string) Secret {
		path := filepath.Join(t.TempDir(), "token")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return Secret{File: path}
	}
	tokens, err := Config{Token: file("# new\ns3cret\r\n\n old \n"), ClassifyToken: Secret{Value: "other"}}.tokens()
	if err != nil || !slices.Equal(tokens.Admin, []string{"s3cret", "old"}) || !slices.Equal(tokens.Classifier, []string{"other"}) {
		t.Errorf("got %v, %v", tokens, err)
	}
	for mention, config := range map[string]Config{
		"--token-file holds no token": {Token: file(" \n")},
		"--classify-token holds no":   {ClassifyToken: Secret{Value: " "}},
		"no such file":                {Token: Secret{File: filepath.Join(t.TempDir(), "absent")}},
		"one line":                    {Token: Secret{Value: "s3cret\ns3cret"}},
		"byte-order mark":             {Token: file("\ufeffs3cret")},
		"both set":                    {Token: Secret{Value: "s3cret", File: "token"}},
		"the same":                    {Token: file("new\ns3cret\n"), ClassifyToken: Secret{Value: "s3cret"}},
	} {
		_, err := config.tokens()
		if err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want an error that mentions %q and no token", err, mention)
		}
	}
}
