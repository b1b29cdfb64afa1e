package store

import (
	"context"
	"embed"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/svmtree/svmtree/internal/problem"
)

//go:embed migrations/*.sql
var migrations embed.FS

// upgrade brings our tables and River's up to date. The caller keeps other
// processes out.
func (b backend) upgrade(ctx context.Context, moveTarget bool) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(b.dialect, b.writer, files, goose.WithTableName("svmtree_migration"))
	if err != nil {
		return err
	}
	stored, known, err := ours.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return problem.Conflict.Errorf("it was written by a newer release of svmtree (schema %d; this one knows up to %d): upgrade the server", stored, known)
	}
	if !moveTarget {
		err = refuseUnfinishedMove(ctx, b.writer)
	} else if stored == 0 {
		_, err = b.writer.ExecContext(ctx, beginMoveSQL)
	}
	if err != nil {
		return err
	}
	if _, err := ours.Up(ctx); err != nil {
		return err
	}
	rivers, err := rivermigrate.New(b.queue, nil)
	if err != nil {
		return err
	}
	_, err = rivers.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
