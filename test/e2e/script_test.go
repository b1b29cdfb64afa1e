// Package e2e drives the built client against the built server.
package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/svmtree/svmtree/internal/testenv"
)

var (
	dataDir      = filepath.Join(testenv.Root(), "examples", "data")
	vehicleTrain = filepath.Join(dataDir, "vehicle.train.csv.gz")
	vehicleTest  = filepath.Join(dataDir, "vehicle.test.csv.gz")
)

// TestScripts gives each script a server of its own. $TRAIN and $TEST are the
// Vehicle files, and $FAULTS has small tables that are easy to get wrong.
func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			c := newClient(t)
			testscript.Run(t, testscript.Params{
				Files: []string{script},
				Setup: func(env *testscript.Env) error {
					env.Setenv("PATH", filepath.Dir(c.binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
					env.Setenv("SVMTREE_SERVER", c.server.GRPCAddr)
					env.Setenv("TRAIN", vehicleTrain)
					env.Setenv("TEST", vehicleTest)
					env.Setenv("FAULTS", filepath.Join(testenv.Root(), "test", "e2e", "testdata", "faults"))
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					// "remember NAME" keeps the last command's output in $NAME.
					"remember": func(ts *testscript.TestScript, _ bool, args []string) {
						ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
					},
				},
			})
		})
	}
}
