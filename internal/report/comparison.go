package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// Comparison writes one line for each structure and routing.
func Comparison(w io.Writer, comparison *modelv1.Comparison) error {
	g := grid{Columns: append(textColumns("structure", "routing", "kernel"),
		numberColumns("C", "gamma", "accuracy", "train ms", "test ms", "nodes/row", "total SVs", "unique SVs")...)}
	for _, c := range comparison.GetContenders() {
		options := c.GetOptions()
		g.add(shortLabel(structureName(options)), cmp.Or(c.GetRouting(), "-"), kernelName(options),
			parameter(options.GetCost()), cmp.Or(gamma(options), "-"), percent(c.GetAccuracy()),
			fmt.Sprintf("%.1f", 1000*c.GetTrainSeconds()), fmt.Sprintf("%.2f", 1000*c.GetTestSeconds()),
			fmt.Sprintf("%.2f", c.GetMeanNodesVisited()),
			humanize.Comma(c.GetTotalSupportVectors()), humanize.Comma(c.GetUniqueSupportVectors()))
	}
	return writeGrids(w, g, notes(comparisonWarnings(comparison)...))
}

// comparisonWarnings gives each once, with the structures that it is about.
func comparisonWarnings(comparison *modelv1.Comparison) []string {
	structures := map[string][]string{}
	for _, c := range comparison.GetContenders() {
		for _, warning := range c.GetWarnings() {
			structures[warning] = append(structures[warning], shortLabel(c.GetOptions().GetStructure()))
		}
	}
	var lines []string
	for warning, names := range structures {
		lines = append(lines, strings.Join(slices.Compact(names), ", ")+": "+warning)
	}
	slices.Sort(lines)
	return append(lines, unknownWarning(comparison.GetUnknownLabels(), nil)...)
}

func structureName(options *modelv1.TrainOptions) string {
	if options.GetRunoff() {
		return options.GetStructure() + " + runoff"
	}
	return options.GetStructure()
}

func kernelName(options *modelv1.TrainOptions) string {
	return strings.ToLower(strings.TrimPrefix(cmp.Or(options.GetKernel(), modelv1.Kernel_KERNEL_RBF).String(), "KERNEL_"))
}

// gamma is empty for the linear kernel, which has none.
func gamma(options *modelv1.TrainOptions) string {
	if options.GetKernel() == modelv1.Kernel_KERNEL_LINEAR {
		return ""
	}
	return parameter(options.GetGamma())
}
