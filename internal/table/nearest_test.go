package table_test

import (
	"testing"

	"github.com/svmtree/svmtree/internal/table"
)

func TestNearest(t *testing.T) {
	for word, want := range map[string]string{"hig": "high", "HIGH": "high", "hihg": "high", "lo": "low", "medum": "medium", "top": "", "2": "", "": ""} {
		got, _ := table.Nearest(word, []string{"low", "medium", "high", "1"})
		checkEqual(t, got, want)
	}
}
