package jobs

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/store"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// BenchmarkOverhead reports what storing, queueing and loading add to training,
// from rows in memory to a served model.
func BenchmarkOverhead(b *testing.B) {
	for _, set := range []data.Set{data.Letter, data.Shuttle} {
		b.Run(set.Name, func(b *testing.B) {
			p, rows := newProcess(b, filepath.Join(b.TempDir(), "s.db"), Config{Workers: DefaultWorkers}).start(), set.Train()
			var training time.Duration
			for b.Loop() {
				upload := p.store.NewUpload(store.UploadOptions{})
				check(b, upload.Add(b.Context(), rows))
				d, err := upload.Commit(b.Context())
				check(b, err)
				job := p.wait(p.submit(&svmtreev1.TrainRequest{
					Model: set.Name, DatasetId: d.ID, DiscardDatasets: true, Options: &modelv1.TrainOptions{Cost: &set.Cost, Gamma: &set.Gamma},
				}))
				training += time.Duration(job.GetTraining().GetSeconds() * float64(time.Second))
			}
			b.ReportMetric((b.Elapsed()-training).Seconds()*1000/float64(b.N), "overhead-ms/op")
		})
	}
}
