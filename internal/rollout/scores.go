package rollout

import (
	"context"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// encodeScores returns what a listing shows of a model, which saves it from
// reading each file. gate may be nil.
func encodeScores(m *model.Model, gate *modelv1.GateScores) string {
	scores := &svmtreev1.Scores{Gate: gate}
	if tuning := m.Training.GetTuning(); tuning != nil {
		scores.Metric, scores.CrossValidated = m.Training.GetOptions().GetTune().GetMetric(), new(tuning.GetScore())
	}
	encoded, _ := protojson.Marshal(scores) // it has no field that could fail
	return string(encoded)
}

func decodeScores(encoded string) *svmtreev1.Scores {
	scores := &svmtreev1.Scores{}
	if (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal([]byte(encoded), scores) != nil {
		return nil
	}
	return scores
}

// recordScores reads the scores of the versions that were stored without.
func (m *Manager) recordScores(ctx context.Context) error {
	for _, v := range m.Registry.LastCatalog().Versions {
		if latest := m.Registry.LastCatalog(); latest.ScoresOf(v) != "" || !latest.Has(v) {
			continue
		}
		loaded, err := m.Registry.Peek(ctx, v)
		if err == nil {
			err = m.Store.SetScores(ctx, v, encodeScores(loaded.Model, nil))
		}
		if kind := problem.KindOf(err); err != nil && kind != problem.Corrupt && kind != problem.NotFound {
			return err
		}
	}
	return nil
}
