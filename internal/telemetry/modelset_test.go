package telemetry

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/tune"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

func TestSeriesOfManyModelsAreBounded(t *testing.T) {
	trained, err := tune.Train(t.Context(), data.Vehicle.Train(), &modelv1.TrainOptions{Cost: new(1.0), Gamma: new(1.0)}, tune.Env{Budget: compute.New(1, 1<<20)})
	if err != nil {
		t.Fatal(err)
	}
	metrics, models := NewMetrics(), make([]*Model, 3000)
	for i := range models {
		models[i] = metrics.LoadModel(fmt.Sprint("m", i), 1, trained)
	}
	call := func(m *Model) { m.Record(&routing.Result{Class: []int32{0}}, routing.Options{}, time.Millisecond) }
	wantScrape := func(most int, wanted ...string) {
		t.Helper()
		page := httptest.NewRecorder()
		metrics.Handler().ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
		if series := strings.Count(page.Body.String(), `model="m`); series > most || series < most*9/10 {
			t.Errorf("the models have %d series, want nearly %d", series, most)
		}
		for _, series := range wanted {
			if !strings.Contains(page.Body.String(), series) {
				t.Errorf("the metrics lack %s", series)
			}
		}
	}

	call(models[0])
	wantScrape(idleSeries, `svmtree_training_rows{model="m0"`, `svmtree_rows_total{model="m2999",version="1"} 0`, `abridged{state="busy"} 0`)
	for _, m := range models {
		call(m)
	}
	wantScrape(maxSeries+2*len(models), `svmtree_training_rows{model="m0"`, `svmtree_rows_total{model="m1",version="1"} 1`, `abridged{state="idle"} 0`)
	if busy, _ := metrics.models.ranked(time.Now().Add(idleAfter)); len(busy) > 0 {
		t.Errorf("%d models are still busy after an hour without calls", len(busy))
	}
}
