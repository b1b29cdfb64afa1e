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
	return errors.Join(s.purgeDatasets(ctx), s.forgetJobs(ctx, retention), s.checkpoint(ctx))
}

// checkpoint keeps the write-ahead log short. It empties the log if that may hold
// deleted rows, or all the space of a disk that a write has filled.
func (s *Store) checkpoint(ctx context.Context) error {
	empty := !s.logIsClean.Swap(true)
	var done bool
	err := s.read(ctx, func(c *session) (err error) {
		done, err = s.foldLog(c.ctx, empty)
		return err
	})
	if empty && !done {
		s.logIsClean.Store(false)
	}
	return err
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
	const chunksAtOnce = 2
	defer s.logIsClean.Store(false)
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
