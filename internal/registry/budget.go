package registry

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/store"
)

// idleLimit is how long a version without an alias stays loaded unused. Small
// models would otherwise keep their metric series long before they filled the
// budget.
const idleLimit = 15 * time.Minute

// aliased returns the versions that aliases use. The value is true for one that
// is to be loaded even if another must go: its alias is being served by an older
// version, or it is a candidate that has not been tried. The caller holds mu.
func (r *Registry) aliased() map[store.Version]bool {
	refs, versions := r.snapshot.Load().refs, map[store.Version]bool{}
	for alias, v := range r.catalog.Aliases {
		versions[v] = versions[v] || r.loaded[v] == nil && refs[alias.String()].Loaded != nil
	}
	for _, split := range r.catalog.Splits {
		v := split.Candidate
		versions[v] = versions[v] || r.sizes[v] == 0 && r.loaded[split.Version] != nil
	}
	return versions
}

// missing returns the aliased versions that are to be loaded ahead of use.
func (r *Registry) missing() (versions []store.Version) {
	if r.config.Lazy {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	absent := r.aliased()
	maps.DeleteFunc(absent, func(v store.Version, _ bool) bool { return r.loaded[v] != nil || r.failed[v] != nil })
	room := r.room
	for _, v := range slices.SortedFunc(maps.Keys(absent), newestFirst) {
		// Until it has been loaded, all that is known of a version is its file's size.
		if size := cmp.Or(r.sizes[v], v.Size); absent[v] || size <= room || room == r.config.MemoryBytes {
			versions = append(versions, v)
			room -= size
		}
	}
	crowded := len(versions) < len(absent)
	if crowded && !r.crowded {
		r.config.Log.Warn("not all aliased versions fit in --model-memory; the others are loaded when they are called", zap.Int("others", len(absent)-len(versions)))
	}
	r.crowded = crowded
	return versions
}

func newestFirst(a, b store.Version) int {
	return cmp.Or(b.Created().Compare(a.Created()), cmp.Compare(a.Name, b.Name), cmp.Compare(b.Number, a.Number))
}

// shareUse counts the use of another version, which may be nil, as l's own.
func (l *Loaded) shareUse(other *Loaded) {
	if other != nil && other.usedAt.Load() > l.usedAt.Load() {
		l.usedAt.Store(other.usedAt.Load())
	}
}

// The claims of a loaded version on the budget, strongest first.
const (
	justDemanded = iota
	hasAlias
	askedByNumber
)

// unwanted returns the versions that were deleted, that have no alias and are
// idle, or that are over the budget. It sets room.
func (r *Registry) unwanted(serving map[store.Ref]*Loaded) (unwanted []*Loaded) {
	aliased := make(map[*Loaded]bool, len(serving))
	for _, l := range serving {
		aliased[l] = true
	}
	for _, split := range r.catalog.Splits {
		if l := r.loaded[split.Candidate]; l != nil {
			aliased[l] = true
			l.shareUse(r.loaded[split.Version])
		}
	}
	type claimant struct {
		*Loaded
		claim int
		used  int64 // read once, since readers go on writing it
	}
	var claimants []claimant
	now := r.clock.Load()
	for v, l := range r.loaded {
		switch asked, used := l.askedAt.Load(), l.usedAt.Load(); {
		case !aliased[l] && (!r.catalog.Has(v) || asked == 0 || now-asked > int64(idleLimit)):
			unwanted = append(unwanted, l)
		case v == r.demanded:
			claimants = append(claimants, claimant{l, justDemanded, used})
		case aliased[l]:
			claimants = append(claimants, claimant{l, hasAlias, used})
		default:
			claimants = append(claimants, claimant{l, askedByNumber, used})
		}
	}
	slices.SortFunc(claimants, func(a, b claimant) int {
		return cmp.Or(cmp.Compare(a.claim, b.claim), cmp.Compare(b.used, a.used), newestFirst(a.stored, b.stored))
	})
	left := r.config.MemoryBytes
	r.room = left
	for i, c := range claimants {
		if i > 0 && c.bytes > left {
			unwanted = append(unwanted, c.Loaded)
		} else if left -= c.bytes; c.claim != askedByNumber {
			r.room = left
		}
	}
	return unwanted
}
