package store

import (
	"context"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// wakingDriver is River's SQLite driver with notifications that pass through
// memory. River's own pass through a table that it reads every 50 ms, a delay
// that every job would pay. Another process finds the job when it next fetches.
type wakingDriver struct {
	*riversqlite.Driver
	woken chan struct{}
}

func newWakingDriver(d *riversqlite.Driver) wakingDriver {
	return wakingDriver{d, make(chan struct{}, 1)}
}

func (d wakingDriver) wake() {
	select {
	case d.woken <- struct{}{}:
	default:
	}
}

// SupportsListenNotify keeps River from writing to the table that none reads.
func (wakingDriver) SupportsListenNotify() bool { return false }

func (d wakingDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return wakingListener{d.Driver.GetListener(params), d.woken}
}

type wakingListener struct {
	riverdriver.Listener
	woken <-chan struct{}
}

func (l wakingListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-l.woken:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + river.QueueDefault + `"}`}, nil
	}
}
