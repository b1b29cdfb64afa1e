// Package registry owns the models that a process has loaded. Readers see an
// immutable snapshot, which is swapped whole as the store changes.
package registry

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/store"
)

// DefaultMemoryBytes is the default of Config.MemoryBytes.
const DefaultMemoryBytes = 1 << 30

// Config tunes a Registry. Its zero value works.
type Config struct {
	Log *zap.Logger
	// MemoryBytes bounds the loaded versions; one stays even if it alone is
	// larger. Aliased versions that do not fit are loaded when they are called.
	MemoryBytes int64
	// Lazy loads nothing ahead of use, for a process that only trains.
	Lazy bool
	// Observe is called as a version is loaded. It and Unload are never called
	// at the same time, and must not call the registry.
	Observe func(*Loaded) Observer
}

// Observer holds what another package keeps for a loaded version.
type Observer interface {
	// Unload is called once. Calls that began earlier may still be running.
	Unload()
}

// Loaded is a version that is ready to classify.
type Loaded struct {
	Name       string
	Version    int32
	Model      *model.Model
	Classifier *routing.Classifier
	Observer   Observer

	stored store.Version
	bytes  int64
	// The registry's clock when the version was last used, and last asked for by
	// number, or zero.
	usedAt, askedAt atomic.Int64
}

// Pair is the two versions of a split or shadow.
type Pair struct{ Live, Candidate *Loaded }

// Stats describes what is loaded.
type Stats struct {
	Loaded, Failed int
	Bytes          int64
}

// Registry resolves references to loaded models.
type Registry struct {
	store  *store.Store
	config Config

	snapshot atomic.Pointer[snapshot]
	// clock is the time since start. It moves only at polls and loads, so that
	// the readers that record it seldom write to shared memory.
	clock atomic.Int64
	start time.Time

	lookups  lookups
	loads    singleflight.Group
	loading  *semaphore.Weighted // the memory of the files being decoded
	complete chan struct{}

	// mu guards what snapshots are made from. It is never held during I/O.
	mu      sync.Mutex
	catalog *store.Catalog
	loaded  map[store.Version]*Loaded
	failed  map[store.Version]error
	// sizes remembers the memory that each version took when it was loaded.
	sizes map[store.Version]int64
	// demanded is the last version that a call had to wait for.
	demanded store.Version
	room     int64 // what the budget has left for more aliased versions
	crowded  bool  // some aliased version does not fit
	started  bool  // Refresh has returned
	// refreshing puts off the snapshot that each load would make, whose cost
	// grows with the number of models.
	refreshing bool
}

// New returns a registry with nothing loaded.
func New(s *store.Store, config Config) *Registry {
	config.Log = cmp.Or(config.Log, zap.NewNop())
	config.MemoryBytes = cmp.Or(config.MemoryBytes, DefaultMemoryBytes)
	r := &Registry{
		store:    s,
		config:   config,
		start:    time.Now(),
		loading:  semaphore.NewWeighted(config.MemoryBytes),
		complete: make(chan struct{}),
		sizes:    map[store.Version]int64{},
		loaded:   map[store.Version]*Loaded{},
		failed:   map[store.Version]error{},
	}
	r.snapshot.Store(&snapshot{catalog: &store.Catalog{}})
	return r
}

// Resolve returns the version that ref names, whatever its alias's split. For
// one that is loaded it takes no lock, allocates nothing and leaves the store alone.
func (r *Registry) Resolve(ctx context.Context, ref string) (*Loaded, error) {
	found, err := r.resolve(ctx, ref)
	return found.Loaded, err
}

// Route is Resolve for live traffic, of which a split's candidate answers its
// share. If the version is one of a pair, that is returned too.
func (r *Registry) Route(ctx context.Context, ref string) (*Loaded, *Pair, error) {
	found, err := r.resolve(ctx, ref)
	if found.share > 0 && rand.Float64() < found.share { //nolint:gosec // no secret depends on it
		return found.pair.Candidate, found.pair, nil
	}
	return found.Loaded, found.pair, err
}

func (r *Registry) resolve(ctx context.Context, ref string) (entry, error) {
	found, ok := r.snapshot.Load().refs[ref]
	if !ok {
		loaded, err := r.resolveFromStore(ctx, ref)
		return entry{Loaded: loaded}, err
	}
	now := r.clock.Load()
	touch(&found.usedAt, now)
	if found.byNumber {
		touch(&found.askedAt, now)
	}
	return found, nil
}

// touch leaves the cache line shared between cores while the clock stands.
func touch(at *atomic.Int64, now int64) {
	if at.Load() != now {
		at.Store(now)
	}
}

func (r *Registry) resolveFromStore(ctx context.Context, text string) (loaded *Loaded, err error) {
	ref, _ := store.ParseRef(text) // WithVersion reports a bad one
	err = r.WithVersion(ctx, text, func(_ *store.Catalog, v store.Version) (err error) {
		loaded, err = r.load(ctx, v, demand{byCall: true, byNumber: ref.Alias == ""})
		return err
	})
	return loaded, err
}

// WithVersion looks a reference up afresh and calls use. If the version is
// deleted under use, the alias has moved on, so it looks again. While the store
// is away, a loaded reference means what it last meant.
func (r *Registry) WithVersion(ctx context.Context, text string, use func(*store.Catalog, store.Version) error) error {
	ref, err := store.ParseRef(text)
	if err != nil {
		return err
	}
	for {
		catalog, err := r.Catalog(ctx)
		if last := r.snapshot.Load(); problem.KindOf(err) == problem.Unavailable && last.refs[text].Loaded != nil {
			return use(last.catalog, last.refs[text].stored)
		} else if err != nil {
			return err
		}
		v, err := catalog.Find(ref)
		if err != nil {
			return err
		}
		if err := use(catalog, v); problem.KindOf(err) != problem.NotFound {
			return err
		}
	}
}

// Complete is closed once Refresh has returned and no aliased version has failed
// to load. A later failure does not undo that: it would strike all replicas at once.
func (r *Registry) Complete() <-chan struct{} { return r.complete }

// LastCatalog returns what the store held when it was last read.
func (r *Registry) LastCatalog() *store.Catalog { return r.snapshot.Load().catalog }

// Stats describes what is loaded.
func (r *Registry) Stats() Stats { return r.snapshot.Load().stats }

func (r *Registry) tick() int64 {
	now := int64(time.Since(r.start)) + 1
	r.clock.Store(now)
	return now
}
