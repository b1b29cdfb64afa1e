package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/server/servertest"
)

func TestMutualTLSWithTokens(t *testing.T) {
	const admin, reader = "an-administrators-token", "a-classifying-callers-token"
	identity, dir := servertest.NewIdentity(t), t.TempDir()
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	if err := errors.Join(os.WriteFile(cert, identity.Cert, 0o600), os.WriteFile(key, identity.Key, 0o600)); err != nil {
		t.Fatal(err)
	}
	c := newClient(t, "--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert, "--token", admin, "--classify-token", reader)
	secured := func(args ...string) []string {
		return append(args, "--tls-ca", cert, "--tls-client-cert", cert, "--tls-client-key", key)
	}
	c.run(secured("train", "vehicle", vehicleTrain, "--cost", "1", "--gamma", "1", "--token", admin)...)
	c.run(secured("classify", "vehicle", vehicleTest, "--token", reader)...)

	for want, args := range map[string][]string{
		"add --tls":             {"models", "list"},
		"failed to verify":      {"models", "list", "--tls"},
		"check the --tls flags": {"models", "list", "--tls-ca", cert},
		"no PEM certificate":    {"models", "list", "--tls-ca", key},
		"other-name":            secured("models", "list", "--tls-server-name", "other-name"),
		"--token-file":          secured("models", "list"),
		"may only":              secured("train", "vehicle", vehicleTrain, "--token", reader),
	} {
		if output, err := c.command(args...).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("svmtree %v: got %v and %q, want a failure with %q", args, err, output, want)
		}
	}
}
