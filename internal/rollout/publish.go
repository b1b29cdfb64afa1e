package rollout

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/train"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// NewModel is a model that is to be a name's next version and take an alias.
type NewModel struct {
	Name  string
	Alias string // empty for the default
	Model *model.Model
	// Replace takes the alias although callers of its version may break.
	Replace bool
	// Gate is how the model did on held-out rows, and Check is asked about the
	// live version, if there is one. Either may be nil.
	Gate  *modelv1.GateScores
	Check func(ctx context.Context, live *model.Model) error
}

// Verdict is what becomes of a NewModel.
type Verdict struct {
	Version  int32
	Training *modelv1.Training // as stored
	// Superseded means that a later request has changed the alias, which stays so.
	Superseded bool

	alias       store.AliasState
	differences []string
}

// Refusal is the error of a version that is stored but may not take its alias, or nil.
func (v Verdict) Refusal() error {
	if len(v.differences) == 0 {
		return nil
	}
	return problem.Conflict.Errorf("%s@%d is stored, but %w; to move the alias all the same, point it at version %[2]d with %[4]v",
		v.alias.Name, v.Version, unfit(v.alias, v.differences), problem.Option("replace"))
}

func unfit(alias store.AliasState, differences []string) error {
	const most = 8
	if more := len(differences) - most; more > 0 {
		differences = append(differences[:most:most], fmt.Sprint(more, " more differences"))
	}
	return problem.Conflict.Errorf("%s@%s stays at version %d, whose callers it could break: %s", alias.Name, alias.Alias, alias.Version, strings.Join(differences, "; "))
}

// Prepare alters a request's options and rows so that their model suits the callers
// of the live version. It returns a warning if it moved any columns. With the store
// away it does nothing, and leaves the model for Publish to judge.
func (m *Manager) Prepare(ctx context.Context, req *svmtreev1.TrainRequest, rows *table.Table) (warning string) {
	state, err := m.Store.AliasState(ctx, req.GetModel(), cmp.Or(req.GetAlias(), store.DefaultAlias))
	if err != nil {
		return ""
	}
	live, _ := m.live(ctx, store.Ref{Name: req.GetModel(), Version: state.Version})
	if live == nil {
		return ""
	}
	options := req.GetOptions()
	offByDefault := options.GetCalibrate() == modelv1.Choice_CHOICE_UNSPECIFIED && train.WithDefaults(options).GetCalibrate() == modelv1.Choice_CHOICE_OFF
	if offByDefault && live.Model.Calibration != nil {
		options.Calibrate = modelv1.Choice_CHOICE_AUTO
	}
	return arrange(live, rows)
}

// Publish judges n against the version that has its alias, and has commit store
// it. commit returns the version's number, or 0 if it stored none. It is called
// again if the alias has changed meanwhile.
func (m *Manager) Publish(ctx context.Context, n NewModel, commit func(store.NewVersion, Verdict) (int32, error)) (verdict Verdict, err error) {
	err = m.decide(ctx, n.Name, cmp.Or(n.Alias, store.DefaultAlias), func(alias store.AliasState) (err error) {
		var v store.NewVersion
		if v, verdict, err = m.judge(ctx, n, alias); err != nil {
			return err
		}
		if verdict.Version, err = commit(v, verdict); err == nil && verdict.Version > 0 && !v.LeaveAlias {
			m.logChange(ctx, n.Name, store.Change{Action: store.MoveAlias, Alias: alias.Alias, Version: verdict.Version, Previous: alias.Version})
		}
		return err
	})
	return verdict, err
}

func (m *Manager) judge(ctx context.Context, n NewModel, alias store.AliasState) (v store.NewVersion, verdict Verdict, err error) {
	request := store.OriginOf(ctx).Number
	if request > 0 && alias.DeletedBy > request {
		return v, verdict, problem.Conflict.Errorf("model %q was deleted after this job was asked for, so nothing was stored", n.Name)
	}
	// A new alias is likely to be promoted, so it is held beside the default.
	live, err := m.live(ctx, store.Ref{Name: n.Name, Version: alias.Version})
	if err != nil {
		return v, verdict, err
	}
	verdict = Verdict{alias: alias, Superseded: request > 0 && alias.ChangedBy > request}
	if live != nil {
		if n.Check != nil {
			if err := n.Check(ctx, live.Model); err != nil {
				return v, verdict, err
			}
		}
		if n.Model, err = inOrderOf(live, n.Model); err != nil {
			return v, verdict, err
		}
		if alias.Version != 0 && !n.Replace && !verdict.Superseded {
			verdict.differences = differences(live.Model, n.Model)
		}
	}
	verdict.Training = n.Model.Training
	v = store.NewVersion{
		Name: n.Name, Alias: alias.Alias, Scores: encodeScores(n.Model, n.Gate),
		Seen: &alias, LeaveAlias: verdict.Superseded || len(verdict.differences) > 0,
	}
	v.File, err = n.Model.Marshal()
	return v, verdict, err
}

// live returns a version that has callers; for version 0, the default. It returns
// nil if that is absent or does not load, so that a damaged one can be replaced.
func (m *Manager) live(ctx context.Context, ref store.Ref) (*registry.Loaded, error) {
	if ref.Version == 0 {
		ref.Alias = store.DefaultAlias
	}
	loaded, err := m.peek(ctx, ref)
	if kind := problem.KindOf(err); kind == problem.NotFound || kind == problem.Corrupt {
		return nil, nil
	}
	return loaded, err
}
