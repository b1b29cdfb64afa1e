package testenv

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// PostgresPassword is in every URL of a Postgres, so that tests can check that
// it appears nowhere else.
const PostgresPassword = "not-for-logs"

// A Postgres is a throwaway PostgreSQL cluster on loopback, which ends with its
// test. Starting one takes a second or two, so subtests should share it.
type Postgres struct {
	tb        testing.TB
	bin, dir  string
	port      string
	owner     *syscall.Credential // nil unless the test runs as root
	process   *Process
	databases atomic.Int32
}

// StartPostgres makes and starts a cluster. Without PostgreSQL the test ends as
// with Missing.
func StartPostgres(tb testing.TB) *Postgres {
	tb.Helper()
	p := &Postgres{tb: tb, bin: postgresPrograms(tb)}
	// Not tb.TempDir, whose parent another user cannot enter.
	dir, err := os.MkdirTemp("", "svmtree-postgres-") //nolint:usetesting // see above
	p.check(err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	p.dir = dir
	if os.Geteuid() == 0 {
		p.dropRoot()
	}

	password := filepath.Join(dir, "password")
	p.check(os.WriteFile(password, []byte(PostgresPassword), 0o644))
	initdb := p.command("initdb", "-D", "data", "-U", "svmtree", "-A", "password", "--pwfile", password, "-E", "UTF8", "--locale", "C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, output)
	}

	listener, err := net.Listen("tcp", anyPort)
	p.check(err)
	p.port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	p.check(listener.Close())
	p.Start()
	return p
}

// postgresPrograms returns the directory of the server's programs, which Debian
// keeps off the PATH.
func postgresPrograms(tb testing.TB) string {
	tb.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(Program(tb, "initdb"))
}

// dropRoot picks another user, because PostgreSQL refuses to run as root.
func (p *Postgres) dropRoot() {
	nobody, err := user.Lookup("nobody")
	p.check(err)
	uid, err := strconv.Atoi(nobody.Uid)
	p.check(err)
	gid, err := strconv.Atoi(nobody.Gid)
	p.check(err)
	p.check(os.Chown(p.dir, uid, gid))
	p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

// Start runs a stopped cluster again, on the same port.
func (p *Postgres) Start() {
	p.tb.Helper()
	// Tests kill processes, not the machine, so the disk need not be flushed.
	process := Start(p.tb, p.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", p.port,
		"-c", "unix_socket_directories=", "-c", "fsync=off", "-c", "shared_buffers=32MB"))
	// Before Start's kill, which would leave children and shared memory behind.
	p.tb.Cleanup(func() {
		process.Signal(syscall.SIGQUIT)
		_ = process.Wait()
	})
	p.process = process
	process.WaitForLog("ready to accept connections")
}

// Stop shuts the cluster down, dropping its connections.
func (p *Postgres) Stop() {
	p.tb.Helper()
	p.process.Signal(syscall.SIGINT)
	p.check(p.process.Wait())
}

// NewDatabase returns the URL of a new, empty database.
func (p *Postgres) NewDatabase(tb testing.TB) string {
	tb.Helper()
	ctx, name := context.WithoutCancel(tb.Context()), fmt.Sprint("test", p.databases.Add(1))
	conn, err := pgx.Connect(ctx, p.url("postgres"))
	if err != nil {
		tb.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "CREATE DATABASE "+name); err != nil {
		tb.Fatal(err)
	}
	return p.url(name)
}

// Program returns the path of one of PostgreSQL's programs, such as pg_dump.
func (p *Postgres) Program(name string) string { return filepath.Join(p.bin, name) }

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://svmtree:%s@127.0.0.1:%s/%s?sslmode=disable", PostgresPassword, p.port, database)
}

func (p *Postgres) check(err error) {
	p.tb.Helper()
	if err != nil {
		p.tb.Fatal(err)
	}
}

// OnEachStore runs a test on SQLite and, except with -short, on PostgreSQL.
// newStore returns the location of a new, empty store.
func OnEachStore(t *testing.T, test func(t *testing.T, newStore func(testing.TB) string)) {
	t.Run("sqlite", func(t *testing.T) {
		test(t, func(tb testing.TB) string { return filepath.Join(tb.TempDir(), "svmtree.db") })
	})
	t.Run("postgres", func(t *testing.T) {
		if testing.Short() {
			t.Skip("-short leaves PostgreSQL out")
		}
		test(t, StartPostgres(t).NewDatabase)
	})
}
