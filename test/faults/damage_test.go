package faults

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"google.golang.org/grpc/codes"

	"github.com/svmtree/svmtree/internal/server/servertest"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// flipBit damages the middle of a stored blob, whose id the query selects.
func flipBit(t *testing.T, location, blobQuery string) {
	t.Helper()
	driver := "sqlite"
	if strings.HasPrefix(location, "postgres") {
		driver = "pgx"
	} else {
		location += "?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, location)
	check(t, err)
	defer db.Close()
	var data []byte
	chunk := ` WHERE seq = 0 AND blob_id = (` + blobQuery + `)`
	check(t, db.QueryRow(`SELECT data FROM chunks`+chunk).Scan(&data))
	data[len(data)/2] ^= 1
	_, err = db.Exec(`UPDATE chunks SET data = $1`+chunk, data)
	check(t, err)
}

func TestDamageGoesNoFurther(t *testing.T) {
	skipIfShort(t)
	_, cli := testenv.Binaries(t)
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		location := newStore(t)
		server := testenv.StartServer(t, "--store", location)
		c, req := dial(server), trainRequest("m")
		c.mustTrain(t, trainRequest("m"), smallRows)

		var err error
		req.DatasetId, err = c.upload(t.Context(), smallRows)
		check(t, err)
		flipBit(t, location, `SELECT id FROM datasets WHERE visible = 1`)
		_, err = c.Train(t.Context(), req)
		servertest.WantStatus(t, err, codes.DataLoss, "upload it again")
		c.wantVersions(t, "m", 1)

		// The server has the good model in memory, so only the export can notice.
		good := filepath.Join(t.TempDir(), "m.svmtree")
		check(t, os.WriteFile(good, []byte("good"), 0o600))
		flipBit(t, location, `SELECT blob_id FROM versions`)
		output, err := exec.Command(cli, "--server", server.GRPCAddr, "models", "export", "m", good).CombinedOutput()
		if after, _ := os.ReadFile(good); err == nil || string(after) != "good" || !strings.Contains(string(output), "corrupt") {
			t.Errorf("the export gave %v, left %d bytes and said %s", err, len(after), output)
		}
	})
}

func TestServerOutlivesItsFile(t *testing.T) {
	skipIfShort(t)
	server := testenv.StartServer(t)
	c := dial(server)
	c.mustTrain(t, trainRequest("m"), smallRows)
	check(t, os.Remove(filepath.Join(server.Dir, "svmtree.db")))
	_, err := c.train(t.Context(), trainRequest("m"), smallRows)
	servertest.WantStatus(t, err, codes.Unavailable, "removed or replaced")
	_, err = c.classify(t.Context(), "m", smallRows)
	check(t, err)
	if !strings.Contains(server.Metrics(), "svmtree_store_up 0") {
		t.Error("the store counts as up")
	}
	server.Stop()
}

func TestWhatIsTrainedCanBeImported(t *testing.T) {
	skipIfShort(t)
	c := dial(testenv.StartServer(t, "--max-model-size", "3MiB", "--max-inflight-size", "4MiB"))
	_, err := c.train(t.Context(), trainRequest("m"), noise(200, 5000))
	servertest.WantStatus(t, err, codes.ResourceExhausted, "--max-model-size")

	c.mustTrain(t, trainRequest("m"), noise(120, 5000)) // over half of --max-inflight-size
	file, err := c.export(t.Context(), "m")
	check(t, err)
	stream, err := c.ImportModel(t.Context())
	check(t, err)
	for part := range slices.Chunk(file, 64<<10) {
		if stream.Send(&svmtreev1.ImportModelRequest{Name: "m", Data: part}) != nil {
			break // CloseAndRecv has the cause
		}
	}
	_, err = stream.CloseAndRecv()
	check(t, err)
	c.wantVersions(t, "m", 2)
}
