package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/internal/product"
)

// script runs commands in turn and keeps the first error.
type script struct{ err error }

func (s *script) run(command *exec.Cmd) (output []byte) {
	if s.err == nil {
		output, s.err = product.Output(command)
	}
	return output
}

func (s *script) time(command func() *exec.Cmd) (seconds float64, output []byte) {
	seconds, _ = quickest(func() error {
		output = s.run(command())
		return s.err
	})
	return seconds, output
}

func (s *script) save(path string, content []byte) {
	s.err = errors.Join(s.err, os.WriteFile(path, content, 0o600))
}

// libsvm sets whole commands beside LIBSVM's, on the same letter files.
func (b *bench) libsvm(ctx context.Context) error {
	trainRows, testRows, err := readSet(ctx, letter.Set)
	if err != nil {
		return err
	}
	file := b.scratchFile
	tool := func(name string, args ...string) *exec.Cmd {
		return exec.CommandContext(ctx, peersDir+"/bin/"+name, args...)
	}
	s := script{errors.Join(writeLIBSVM(file("train"), trainRows), writeLIBSVM(file("test"), testRows))}
	s.save(file("train.scaled"), s.run(tool("svm-scale", "-s", file("range"), file("train"))))
	s.save(file("test.scaled"), s.run(tool("svm-scale", "-r", file("range"), file("test"))))

	cost, gamma := fmt.Sprint(letter.Cost), fmt.Sprint(letter.Gamma)
	svmTrain, _ := s.time(func() *exec.Cmd {
		return tool("svm-train", "-q", "-m", fmt.Sprint(letter.CacheMiB), "-c", cost, "-g", gamma, file("train.scaled"), file("model"))
	})
	svmPredict, _ := s.time(func() *exec.Cmd { return tool("svm-predict", file("test.scaled"), file("model"), file("predicted")) })
	train, _ := s.time(func() *exec.Cmd {
		return b.server.Client(ctx, "train", "tree", file("train"), "--cost", cost, "--gamma", gamma)
	})
	classify, _ := s.time(func() *exec.Cmd { return b.server.Client(ctx, "classify", "tree", file("test")) })
	s.run(b.server.Client(ctx, "models", "import", "imported", file("model"), "--range", file("range")))
	imported, answers := s.time(func() *exec.Cmd { return b.server.Client(ctx, "classify", "imported", file("test")) })
	predicted, err := os.ReadFile(file("predicted"))
	if err := errors.Join(s.err, err); err != nil {
		return err
	}

	var agreement float64
	ours := strings.Fields(string(answers))[1:]
	for row, label := range strings.Fields(string(predicted)) {
		if strings.HasPrefix(ours[row], label+",") {
			agreement += 1 / float64(len(ours))
		}
	}
	markdown.Header("whole command, on letter", "svmtree", "LIBSVM", "ratio")
	markdown.Line("train", markdown.Duration(train), markdown.Duration(svmTrain), atLeast(svmTrain/train, 5))
	markdown.Line("classify", markdown.Duration(classify), markdown.Duration(svmPredict), atLeast(svmPredict/classify, 15))
	markdown.Line("classify with LIBSVM's own model; same label on "+percent(agreement), markdown.Duration(imported), markdown.Duration(svmPredict), atLeast(svmPredict/imported, 15))
	return nil
}
