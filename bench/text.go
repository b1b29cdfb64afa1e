package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/bench/internal/conda"
	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/internal/product"
)

// textEnv is an environment of its own, as fastText lags behind Python's releases.
const textEnv conda.Env = cacheDir + "/text-peers"

var textsDir = flag.String("texts", "", "a folder of NAME.train.csv.gz and NAME.test.csv.gz, with the text and the label last")

// textPeers is what peers/text.py measured on one set, and the rows that it wrote to classify.
type textPeers struct {
	LinearSVC measurement `json:"linear_svc"`
	FastText  measurement `json:"fasttext"`
	Rows      int         `json:"rows"`
}

// text sets whole commands beside LinearSVC and fastText on each set of texts,
// and beside LIBLINEAR, from Debian's liblinear-tools, on generated sparse rows.
func (b *bench) text(ctx context.Context) error {
	if err := textEnv.Install(ctx, "python", "scikit-learn", "fasttext"); err != nil {
		return err
	}
	sets, err := filepath.Glob(filepath.Join(*textsDir, "*.train.csv.gz"))
	if err != nil {
		return err
	}
	if *textsDir == "" || len(sets) == 0 {
		fmt.Println("\nNo texts: pass -texts a folder of NAME.train.csv.gz and NAME.test.csv.gz.")
	}
	for _, train := range sets {
		if err := b.textSet(ctx, strings.TrimSuffix(train, ".train.csv.gz")); err != nil {
			return err
		}
	}
	return b.sparseSet(ctx)
}

// accuracyOf evaluates a model file.
func (b *bench) accuracyOf(ctx context.Context, s *script, args ...string) float64 {
	if s.err != nil {
		return 0
	}
	var scored measurement
	scored, s.err = product.JSON[measurement](b.server.Client(ctx, append([]string{"evaluate", "--json"}, args...)...))
	return scored.Accuracy
}

func (b *bench) textSet(ctx context.Context, set string) error {
	train, test, many := b.scratchFile("texts.csv"), set+".test.csv.gz", b.scratchFile("many-texts.csv")
	peers, err := product.JSON[textPeers](textEnv.Python(ctx, "text.py", set, train, many))
	if err != nil {
		return err
	}
	var s script
	name := filepath.Base(set)
	given, tuned := b.scratchFile(name+"-given.svmtree"), b.scratchFile(name+"-tuned.svmtree")
	fitting, _ := s.time(func() *exec.Cmd {
		return b.server.Client(ctx, "train", given, train, "--cost", "1", "--loss", "squared-hinge")
	})
	tuning, _ := s.time(func() *exec.Cmd { return b.server.Client(ctx, "train", tuned, train) })
	classifying, _ := s.time(func() *exec.Cmd { return b.server.Client(ctx, "classify", tuned, many) })
	accuracy, hard := b.accuracyOf(ctx, &s, tuned, test), b.accuracyOf(ctx, &s, tuned, test, "--routing", "hard")
	if s.err != nil {
		return s.err
	}
	file, err := os.Stat(tuned)
	if err != nil {
		return err
	}
	svc, fast, row := peers.LinearSVC, peers.FastText, classifying/float64(peers.Rows)
	duration := markdown.Duration
	markdown.Header(name, "svmtree", "LinearSVC", "ratio", "fastText", "ratio")
	markdown.Line("accuracy", fmt.Sprintf("%s; `hard` %s", percent(accuracy), percent(hard)), percent(svc.Accuracy), "", percent(fast.Accuracy), "")
	markdown.Line("train, C = 1", duration(fitting), duration(svc.TrainSeconds), atLeast(svc.TrainSeconds/fitting, 10), duration(fast.TrainSeconds), times(fast.TrainSeconds/fitting))
	markdown.Line("train, tuned", duration(tuning), "", atLeast(svc.TrainSeconds/tuning, 2), "", times(fast.TrainSeconds/tuning))
	markdown.Line("classify a text", duration(row), duration(svc.RowSeconds), atLeast(svc.RowSeconds/row, 10), duration(fast.RowSeconds), atLeast(fast.RowSeconds/row, 2))
	markdown.Line("model file", markdown.Figure(float64(file.Size())/1e6)+" MB", "", "", "", "")
	return nil
}

func (b *bench) sparseSet(ctx context.Context) error {
	const rows, width, classes, testRows = 100_000, 100_000, 100, 10_000
	file := b.scratchFile
	random := rand.New(rand.NewPCG(1, 1))
	s := script{writeSparse(file("sparse.train"), random, rows, width, classes)}
	if s.err == nil {
		s.err = writeSparse(file("sparse.test"), random, testRows, width, classes)
	}
	tool := func(name string, args ...string) *exec.Cmd { return exec.CommandContext(ctx, name, args...) }
	theirs, _ := s.time(func() *exec.Cmd {
		return tool("liblinear-train", "-q", "-B", "1", file("sparse.train"), file("linear.model"))
	})
	ours, _ := s.time(func() *exec.Cmd {
		return b.server.Client(ctx, "train", file("sparse.svmtree"), file("sparse.train"),
			"--kernel", "linear", "--cost", "1", "--loss", "squared-hinge", "--scale", "none")
	})
	var theirPercent float64
	if predicted := s.run(tool("liblinear-predict", file("sparse.test"), file("linear.model"), file("predicted"))); s.err == nil {
		_, s.err = fmt.Sscanf(string(predicted), "Accuracy = %f", &theirPercent)
	}
	accuracy := b.accuracyOf(ctx, &s, file("sparse.svmtree"), file("sparse.test"))
	if s.err != nil {
		return s.err
	}
	markdown.Header(fmt.Sprintf("%d sparse rows, %d features, %d classes", rows, width, classes), "svmtree", "LIBLINEAR", "ratio")
	markdown.Line("train, C = 1", markdown.Duration(ours), markdown.Duration(theirs), atLeast(theirs/ours, 5))
	markdown.Line("accuracy", percent(accuracy), percent(theirPercent/100), "")
	return nil
}

// writeSparse writes rows of length 1 in LIBSVM's format. Like words, features
// follow Zipf's law. A row draws some from its class, some from its family of
// ten classes, and the rest from what all share.
func writeSparse(path string, random *rand.Rand, rows, width, classes int) error {
	const draws, topicSize, prime = 50, 500, 7919
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	zipf := func(size int) int { return int(math.Pow(float64(size), random.Float64())) }
	out := bufio.NewWriter(file)
	for range rows {
		class, indices := random.IntN(classes), make([]int, draws)
		for k := range indices {
			rank := zipf(width)
			if share := random.Float64(); share < 0.1 {
				rank = (1+class)*topicSize + zipf(topicSize)
			} else if share < 0.25 {
				rank = (1+classes+class/10)*topicSize + zipf(topicSize)
			}
			indices[k] = 1 + rank*prime%width
		}
		slices.Sort(indices)
		indices = slices.Compact(indices)
		fmt.Fprint(out, class)
		for _, index := range indices {
			fmt.Fprintf(out, " %d:%.4f", index, 1/math.Sqrt(float64(len(indices))))
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}
