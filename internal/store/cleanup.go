package store

import (
	"context"
	"errors"
	"time"
)

// CleanUp removes abandoned uploads, deleted model files, datasets that were
// deleted or have expired, and jobs that ended longer ago than retention. It
// writes only if there are any.
func (s *Store) CleanUp(ctx context.Context, retention time.Duration) error {
	return errors.Join(s.checkpoint(ctx), s.purgeDatasets(ctx), s.forgetJobs(ctx, retention))
}

// checkpoint keeps the log short. A write that fills the disk leaves the log
// holding all of the space, and only a log that is folded in can give it back.
func (s *Store) checkpoint(ctx context.Context) error {
	statement := s.checkpointSQL
	if s.ranOutOfDisk.Swap(false) {
		statement = s.shrinkSQL
	}
	if statement == "" {
		return nil
	}
	return s.read(ctx, func(c *session) error {
		c.db = s.writer
		return c.exec(statement)
	})
}

func (s *Store) forgetJobs(ctx context.Context, retention time.Duration) error {
	const old = `FROM jobs WHERE ended_at < now_ms() - $1`
	var needed bool
	err := s.read(ctx, func(c *session) (err error) {
		needed, err = c.exists(`SELECT 1 `+old, retention.Milliseconds())
		return err
	})
	if !needed {
		return err
	}
	return s.writeAlone(ctx, func(c *session) error { return c.exec(`DELETE `+old, retention.Milliseconds()) })
}

func (s *Store) purgeDatasets(ctx context.Context) error {
	var expired []string
	err := s.read(ctx, func(c *session) (err error) {
		expired, err = collect(c, scanText, `SELECT id FROM datasets WHERE `+datasetExpired)
		return err
	})
	for _, id := range expired {
		if err == nil {
			err = s.purgeDataset(ctx, id)
		}
	}
	return err
}

// purgeDataset removes an expired dataset in steps small enough that other
// writers are not held up.
func (s *Store) purgeDataset(ctx context.Context, id string) error {
	const chunksAtOnce = 4
	for more := true; more; {
		err := s.writeAlone(ctx, func(c *session) (err error) {
			more, err = c.changes(`UPDATE datasets SET visible = 0, expires_at = 0
				WHERE id = $1 AND `+datasetExpired, id)
			if !more {
				return err
			}
			if err := c.exec(`DELETE FROM chunks WHERE blob_id = $1 AND seq > (SELECT max(seq) FROM chunks WHERE blob_id = $1) - $2`, id, chunksAtOnce); err != nil {
				return err
			}
			gone, err := c.changes(`DELETE FROM datasets WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM chunks WHERE blob_id = $1)`, id)
			more = !gone
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
