package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func (a *app) exportModel(ctx context.Context, args []string) error {
	ref, path := args[0], args[1]
	if isStandardOutput(path) {
		if a.json || isTerminal(a.stdout.Writer) {
			return errors.New("a model file is binary: redirect standard output and leave out --json, or name a file")
		}
		_, err := a.download(ctx, ref, a.stdout)
		return err
	}
	if err := checkModelFileName(path); err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	var written int64
	err := writeFile(path, func(w io.Writer) (err error) {
		written, err = a.download(ctx, ref, w)
		return err
	})
	switch {
	case err == nil:
		return a.printResult(object{"model": ref, "file": path, "size_bytes": written}, "Exported %s to %s, %s", ref, path, size(written))
	case ctx.Err() != nil:
		return fmt.Errorf("%w; %s was not written", errInterrupted, path)
	}
	return err
}

// checkModelFileName refuses a name that promises another program's format.
func checkModelFileName(path string) error {
	extension := strings.ToLower(filepath.Ext(strings.TrimSuffix(path, ".gz")))
	if slices.Contains([]string{".joblib", ".pkl", ".pickle", ".skops", ".onnx", ".pmml"}, extension) {
		return fmt.Errorf("%s would not be a %s file, since svmtree writes only its own format; end the name with .svmtree", path, extension)
	}
	return nil
}

func (a *app) download(ctx context.Context, ref string, w io.Writer) (written int64, err error) {
	stream, err := a.service.ExportModel(ctx, &svmtreev1.ExportModelRequest{Model: ref})
	for err == nil {
		var part *svmtreev1.ExportModelResponse
		if part, err = stream.Recv(); err == nil {
			_, err = w.Write(part.GetData())
			written += int64(len(part.GetData()))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return written, err
}

func (a *app) importCommand() *cobra.Command {
	var alias, rangeFile string
	var replace bool
	cmd := a.command("import NAME FILE", "Store an svmtree, LIBSVM or LIBLINEAR model file as the next version", func(ctx context.Context, args []string) (err error) {
		first := &svmtreev1.ImportModelRequest{Name: args[0], Alias: alias, Replace: replace}
		if rangeFile != "" {
			if first.LibsvmRange, err = os.ReadFile(rangeFile); err != nil {
				return fmt.Errorf("--range: %w", err)
			}
			if len(first.GetLibsvmRange()) == 0 {
				return fmt.Errorf("--range: %s is empty", rangeFile)
			}
		}
		model, err := a.importModel(ctx, first, args[1])
		if err != nil {
			return fmt.Errorf("importing %s: %w", args[1], err)
		}
		for _, warning := range model.GetSummary().GetTraining().GetWarnings() {
			a.say("Warning: %s", warning)
		}
		return a.printResult(objectOf(model), "Imported %s", reference(model.GetName(), model.GetVersion()))
	})
	cmd.Flags().Var(into(&alias, nonEmpty), "alias", "move `ALIAS` to the new version instead of default")
	cmd.Flags().BoolVar(&replace, "replace", false, replaceHelp)
	cmd.Flags().Var(into(&rangeFile, nonEmpty), "range", "the `FILE` that svm-scale -s wrote for a LIBSVM model")
	return cmd
}

func (a *app) importModel(ctx context.Context, part *svmtreev1.ImportModelRequest, path string) (*svmtreev1.Model, error) {
	file := os.Stdin
	if path != standardStream {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	// Cancelling, unlike closing, tells the server that a part is missing.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := a.service.ImportModel(ctx)
	if err != nil {
		return nil, err
	}
	// A failed Send means that the server has answered, which CloseAndRecv reads.
	for stream.Send(part) == nil {
		data, err := io.ReadAll(io.LimitReader(file, messageBytes))
		if err != nil {
			return nil, err
		}
		if len(data) == 0 {
			break
		}
		part = &svmtreev1.ImportModelRequest{Data: data}
	}
	return stream.CloseAndRecv()
}
