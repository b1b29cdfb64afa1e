package libsvm

import (
	"strings"

	"github.com/svmtree/svmtree/internal/kernel"
	"github.com/svmtree/svmtree/internal/table"
)

// libsvmFile is a model as svm-train saves it. Classes are in the file's order.
type libsvmFile struct {
	kernel  kernel.Params
	labels  []int
	counts  []int     // of each class's support vectors, which lie class by class
	rho     []float64 // minus the bias of each pair: (0,1), (0,2), … (1,2), …
	vectors table.Sparse
	// coefficients has, for each vector, one for each class but its own.
	coefficients []float64

	classes, total int
	// The features are the indices from first, which is 0 or 1, to last.
	first, last int
}

var libsvmKernels = map[string]kernel.Kind{
	"rbf": kernel.RBF, "linear": kernel.Linear, "polynomial": kernel.Poly, "sigmoid": kernel.Sigmoid,
}

// libsvmConstants lists the header lines that each kernel needs.
var libsvmConstants = map[kernel.Kind][]string{
	kernel.RBF: {"gamma"}, kernel.Poly: {"degree", "gamma", "coef0"}, kernel.Sigmoid: {"gamma", "coef0"},
}

type libsvmReader struct {
	*lines
	libsvmFile
	limits table.Limits
	seen   map[string]bool // the header's lines
}

// readLIBSVM reads on from the first line, which has the model's type.
func readLIBSVM(l *lines, limits table.Limits) (*libsvmFile, error) {
	r := &libsvmReader{lines: l, libsvmFile: libsvmFile{first: 1, last: 1}, limits: limits, seen: map[string]bool{}}
	for r.headerLine(); !r.seen["SV"] && r.next(); {
		r.headerLine()
	}
	r.checkHeader()
	r.readVectors()
	return &r.libsvmFile, r.err
}

func (r *libsvmReader) headerLine() {
	key := r.word("a keyword")
	if r.seen[key] {
		r.fail("%s is repeated", key)
	}
	r.seen[key] = true
	switch key {
	case "svm_type":
		if kind := r.word(key); kind != "c_svc" && kind != "nu_svc" {
			r.fail("svm_type %.40q cannot be imported; only the classifiers c_svc and nu_svc can", kind)
		}
	case "kernel_type":
		name := r.word(key)
		kind, ok := libsvmKernels[name]
		if r.kernel.Kind = kind; !ok {
			r.fail("kernel_type %.40q cannot be imported; only linear, polynomial, rbf and sigmoid can", name)
		}
	case "degree":
		r.kernel.Degree = r.count(key)
	case "gamma":
		r.kernel.Gamma = r.number(key)
	case "coef0":
		r.kernel.Coef0 = r.number(key)
	case "nr_class":
		r.classes = r.classCount(r.limits)
	case "total_sv":
		r.total = r.count(key)
	case "rho":
		r.rho = readList(r.lines, key, r.classes, r.classes*(r.classes-1)/2, r.number)
	case "label":
		r.labels = r.labelList(r.classes)
	case "nr_sv":
		r.counts = readList(r.lines, key, r.classes, r.classes, r.count)
	case "probA", "probB": // svm-predict does not use them either, unless asked
		r.rest = ""
	case "SV":
	default:
		r.fail("expected a header line, such as gamma or rho, or the line SV")
	}
	r.end()
}

func (r *libsvmReader) checkHeader() {
	if !r.seen["SV"] {
		r.fail("the file is truncated: it ends before the line SV")
	}
	for _, key := range append([]string{"kernel_type", "nr_class", "total_sv", "rho", "label", "nr_sv"}, libsvmConstants[r.kernel.Kind]...) {
		if !r.seen[key] {
			r.fail("the header above has no %s line", key)
		}
	}
	sum := 0
	for _, count := range r.counts {
		sum += count
	}
	if sum != r.total {
		r.fail("in the header above, nr_sv adds up to %d but total_sv is %d", sum, r.total)
	}
	r.stop(checkDenseSize(r.total, 1, r.limits))
}

func (r *libsvmReader) readVectors() {
	for r.next() {
		if len(r.vectors.RowEnds) == r.total {
			r.fail("there are more support vectors than the %d of total_sv", r.total)
		}
		for i := 1; i < r.classes && r.err == nil; i++ {
			r.coefficients = append(r.coefficients, r.number("a coefficient"))
		}
		r.readEntries()
	}
	if found := len(r.vectors.RowEnds); found < r.total {
		r.fail("the file is truncated: it ends after %d of its %d support vectors", found, r.total)
	}
}

func (r *libsvmReader) readEntries() {
	start, highest := len(r.vectors.Indices), 0
	for r.more() {
		indexText, valueText, ok := strings.Cut(r.word("an entry"), ":")
		if !ok {
			r.fail("expected index:value after the line's %d coefficients", r.classes-1)
		}
		index := r.parseCount(indexText, "a feature's index")
		r.vectors.Indices = append(r.vectors.Indices, uint32(index))
		r.vectors.Values = append(r.vectors.Values, r.parseNumber(valueText, "a feature's value"))
		if highest = max(highest, index); index < r.first || index > r.last {
			r.first, r.last = min(r.first, index), max(r.last, index)
			r.stop(checkDenseSize(r.total, r.last-r.first+1, r.limits))
		}
		// Indices repeat sooner or later in a line with more entries than features.
		if len(r.vectors.Indices)-start > r.last-r.first+1 {
			break
		}
	}
	if index, found := table.RepeatedIndex(r.vectors.Indices[start:]); found {
		r.fail("index %d occurs twice", index)
	}
	// Zeros are left out, so only the line end proves that a short line is whole.
	if r.splitter.Unended && highest < r.last {
		r.fail("it lacks features that other lines have; if it is whole, add a line end")
	}
	r.vectors.EndRow()
}
