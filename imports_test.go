package svmtree

import (
	"go/build"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/svmtree/svmtree"

// layers is the list in docs/architecture.md. A package may import only those
// after it. "." is the public package; the engine follows it.
var layers = strings.Fields(`
	cli server api admission telemetry jobs rollout registry store wire report
	.
	tablefile libsvm evaluate tune train relevance structure routing model smo primal features table kernel compute problem`)

// serviceOnly are the libraries that the engine does without.
var serviceOnly = []string{
	"google.golang.org/grpc", "net/http", "database/sql", "github.com/jackc", "modernc.org", "github.com/riverqueue",
	"github.com/prometheus", "go.opentelemetry.io", "go.uber.org/zap", "github.com/spf13", module + "/proto/svmtree/v1",
}

func startsWithAny(path string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// layerOf takes a directory, such as internal/api/guard. It returns -1 for one
// that is not listed.
func layerOf(dir string) int {
	name, _, _ := strings.Cut(strings.TrimPrefix(dir, "internal/"), "/")
	return slices.Index(layers, name)
}

func TestImportsPointDown(t *testing.T) {
	dirs := []string{"."}
	err := filepath.WalkDir("internal", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			// Helpers of tests, and the version's stamp, belong to no layer.
			if name := entry.Name(); strings.Contains(name, "test") || name == "version" {
				return fs.SkipDir
			}
			dirs = append(dirs, filepath.ToSlash(path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range dirs {
		pkg, _ := build.ImportDir(dir, 0) // a directory without Go files has no imports
		layer := layerOf(dir)
		if layer < 0 && len(pkg.GoFiles) > 0 {
			t.Errorf("%s has no place among the layers", dir)
		}
		for _, path := range pkg.Imports {
			target, internal := strings.CutPrefix(path, module+"/internal/")
			if internal && target != "version" && layerOf(target) < layer {
				t.Errorf("%s imports %s, which is above it", dir, target)
			}
			if layer >= layerOf(".") && startsWithAny(path, serviceOnly) {
				t.Errorf("%s is part of the engine, but imports %s", dir, path)
			}
			if dir == "internal/admission" && startsWithAny(path, []string{"google.golang.org/grpc", "net/http"}) {
				t.Errorf("admission imports the transport %s", path)
			}
		}
	}
}

func TestThePublicPackageIsLight(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(listed), "internal/kernel") {
		t.Fatalf("go list: %v\n%s", err, listed)
	}
	for _, path := range strings.Fields(string(listed)) {
		if startsWithAny(path, append([]string{"github.com/xuri", "github.com/parquet-go"}, serviceOnly...)) {
			t.Errorf("importing the package brings in %s", path)
		}
	}
}

// An error takes a problem.Option, which each interface spells in its own way.
func TestTheEngineNamesNoFlag(t *testing.T) {
	flag := regexp.MustCompile(`"[^"\n]*--[a-z]+`)
	for _, name := range layers[layerOf(".")+1:] {
		paths, _ := filepath.Glob("internal/" + name + "/*.go")
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if found := flag.Find(source); err != nil || found != nil && !strings.HasSuffix(path, "_test.go") {
				t.Errorf("%s: %s, %v", path, found, err)
			}
		}
	}
}
