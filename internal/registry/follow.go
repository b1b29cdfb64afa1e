package registry

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
)

const (
	// pollInterval leaves most of a second for loading a new version.
	pollInterval = 200 * time.Millisecond
	// lookupGap bounds the queries that calls for unknown models can cause.
	lookupGap = 5 * time.Millisecond
	// idleCheckInterval is how often idle versions are looked for.
	idleCheckInterval = time.Minute
)

// lookups lets all who want a fresh catalog share a query.
type lookups struct {
	mu   sync.Mutex
	next *lookup // not yet begun, so fresh enough for anyone who joins now

	turn  sync.Mutex // held by the one that is running
	began time.Time
}

type lookup struct {
	done    chan struct{}
	catalog *store.Catalog
	err     error
}

// Catalog returns a catalog that was read after the call began.
func (r *Registry) Catalog(ctx context.Context) (*store.Catalog, error) {
	r.lookups.mu.Lock()
	if r.lookups.next == nil {
		r.lookups.next = &lookup{done: make(chan struct{})}
		go r.runLookup(r.lookups.next)
	}
	shared := r.lookups.next
	r.lookups.mu.Unlock()

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-shared.done:
		return shared.catalog, shared.err
	}
}

func (r *Registry) runLookup(l *lookup) {
	defer close(l.done)
	r.lookups.turn.Lock()
	defer r.lookups.turn.Unlock()
	time.Sleep(lookupGap - time.Since(r.lookups.began))
	r.lookups.began = time.Now()
	r.lookups.mu.Lock()
	r.lookups.next = nil
	r.lookups.mu.Unlock()

	// Only the holder of turn writes the catalog, so it may read it without mu.
	if l.catalog, l.err = r.store.Catalog(context.Background(), r.catalog); l.err != nil || l.catalog == r.catalog {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.catalog = l.catalog
	r.publish()
}

// Refresh returns once every aliased version that fits is loaded or has failed to
// load. It is for a process that is starting.
func (r *Registry) Refresh(ctx context.Context) error {
	r.mu.Lock()
	r.refreshing = true
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.refreshing, r.started = false, true; r.catalog != nil {
			r.publish()
		}
	}()
	return r.refresh(ctx, func(store.Version) bool { return true })
}

func (r *Registry) refresh(ctx context.Context, wanted func(store.Version) bool) error {
	if _, err := r.Catalog(ctx); err != nil {
		return err
	}
	for _, v := range r.missing() {
		if !wanted(v) {
			continue
		}
		_, err := r.load(ctx, v, demand{})
		if kind := problem.KindOf(err); err != nil && kind != problem.Corrupt && kind != problem.NotFound {
			return err
		}
	}
	return nil
}

// Run follows the store until ctx ends. While the store is away, what is loaded
// stays as it is.
func (r *Registry) Run(ctx context.Context) {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	away, idleChecked := false, time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		}
		r.tick()
		_, err := r.Catalog(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !away:
			r.config.Log.Error("cannot read the store; serving the loaded models", zap.Error(err))
		case err == nil && away:
			r.config.Log.Info("the store is back")
		}
		if away = err != nil; away {
			continue
		}
		// Without waiting, so that a large model does not hold up other changes.
		for _, v := range r.missing() {
			r.startLoad(v, demand{})
		}
		if time.Since(idleChecked) > idleCheckInterval {
			idleChecked = time.Now()
			r.mu.Lock()
			r.publish()
			r.mu.Unlock()
		}
	}
}

// Changed returns once this process answers by every committed change to a
// model. A failure is only logged, since the change stands and Run will find it.
func (r *Registry) Changed(ctx context.Context, name string) {
	err := r.refresh(ctx, func(v store.Version) bool { return v.Name == name })
	if err != nil && ctx.Err() == nil {
		r.config.Log.Warn("a change is stored but not yet served", zap.String("model", name), zap.Error(err))
	}
}
