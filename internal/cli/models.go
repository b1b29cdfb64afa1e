package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/report"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func (a *app) modelsCommand() *cobra.Command {
	return group("models", "List, show, export, import, roll out and delete models",
		a.command("list [NAME]", "List every version, or those of one model", a.listModels),
		a.showCommand(),
		a.command("export REF FILE", "Save a version as a model file; - is standard output", a.exportModel),
		a.importCommand(),
		a.aliasCommand(),
		a.command("unalias NAME ALIAS", "Remove an alias", a.deleteAlias),
		a.splitCommand(), a.shadowCommand(),
		a.command("rollback NAME [ALIAS]", "End an alias's split, or else undo its last move", a.rollBack),
		a.command("history NAME", "List a model's alias changes and deletions, newest first", a.listChanges),
		a.pruneCommand(),
		a.deleteCommand())
}

// reference names one version for good, whatever its aliases do later.
func reference(name string, version int32) string {
	return fmt.Sprintf("%s@%d", name, version)
}

func (a *app) getModel(ctx context.Context, ref string) (*svmtreev1.Model, error) {
	get := func() (*svmtreev1.Model, error) {
		return a.service.GetModel(ctx, &svmtreev1.GetModelRequest{Model: ref})
	}
	model, err := get()
	if status.Code(err) == codes.Unavailable && a.connected() {
		model, err = retry(ctx, busyPatience, get)
	}
	if err == nil && model.GetSummary() == nil {
		err = fmt.Errorf("the server cannot load %s: %s", ref, model.GetLoadError())
	}
	return model, err
}

func (a *app) listModels(ctx context.Context, args []string) error {
	models, err := allPages(func(token string) (*svmtreev1.ListModelsResponse, error) {
		return a.service.ListModels(ctx, &svmtreev1.ListModelsRequest{Name: strings.Join(args, ""), PageSize: pageSize, PageToken: token})
	}, (*svmtreev1.ListModelsResponse).GetModels)
	if err != nil {
		return err
	}
	for _, m := range models {
		if m.GetLoadError() != "" {
			a.say("Warning: the server cannot load %s: %s", reference(m.GetName(), m.GetVersion()), m.GetLoadError())
		}
	}
	header := []string{"NAME", "VERSION", "CREATED", "SIZE", "SCORES", "ALIASES"}
	return printList(a, "models", models, header, func(m *svmtreev1.Model) []string {
		return []string{m.GetName(), fmt.Sprint(m.GetVersion()), localTime(m.GetCreateTime()),
			size(m.GetSizeBytes()), describeScores(m.GetScores()), strings.Join(describeAliases(m), ", ")}
	})
}

func describeScores(scores *svmtreev1.Scores) string {
	var parts []string
	if scores != nil && scores.CrossValidated != nil {
		parts = append(parts, "cv "+describeScore(scores.GetMetric(), scores.GetCrossValidated()))
	}
	if gate := scores.GetGate(); gate != nil {
		parts = append(parts, "gate "+describeScore(gate.GetMetric(), gate.GetScore()))
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}

func (a *app) showCommand() *cobra.Command {
	var svg bool
	cmd := a.command("show REF", "Describe a version and draw its tree", func(ctx context.Context, args []string) error {
		model, err := a.getModel(ctx, args[0])
		switch {
		case err != nil:
			return err
		case svg:
			return report.SVG(a.stdout, model.GetSummary())
		case a.json:
			result := objectOf(model)
			result["importance"] = objectsOf(model.GetSummary().GetTraining().GetImportance())
			return a.printJSON(result)
		}
		a.printModel(model)
		return cmp.Or(report.Tree(a.stdout, model.GetSummary()), report.Importance(a.stdout, model.GetSummary()))
	})
	cmd.Flags().BoolVar(&svg, "svg", false, "write the tree to standard output as SVG")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if svg && a.json {
			return errors.New("give --svg or --json, not both")
		}
		return nil
	}
	return cmd
}

func (a *app) printModel(model *svmtreev1.Model) {
	title := reference(model.GetName(), model.GetVersion())
	if aliases := describeAliases(model); len(aliases) > 0 {
		title += " (" + strings.Join(aliases, ", ") + ")"
	}
	a.print("%s, stored %s, %s", title, localTime(model.GetCreateTime()), size(model.GetSizeBytes()))
	var names []string
	for _, feature := range model.GetSummary().GetFeatures() {
		if feature.GetName() != "" {
			names = append(names, feature.GetName())
		}
	}
	features := count(len(model.GetSummary().GetFeatures())+int(model.GetSummary().GetWideFeatures()), "feature")
	if len(names) > 0 {
		features += ": " + table.QuoteList(names)
	}
	a.printField("Input", "%s", features)
	a.printTraining(model.GetSummary().GetTraining())
	for _, finding := range model.GetSummary().GetTraining().GetFindings() {
		a.printField("Finding", "%s", describeFinding(finding, &lineIndex{}))
	}
	for _, warning := range model.GetSummary().GetTraining().GetWarnings() {
		a.printField("Warning", "%s", warning)
	}
	a.print("")
}

func parseVersion(text string) (int32, error) {
	version, err := atLeast[int32](1)(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a version number; 'svmtree models list' shows them", text)
	}
	return version, nil
}

func (a *app) deleteCommand() *cobra.Command {
	request := &svmtreev1.DeleteModelRequest{}
	cmd := a.command("delete NAME@VERSION", "Delete a version, or with NAME --all a whole model", func(ctx context.Context, args []string) error {
		if _, err := a.service.DeleteModel(ctx, request); err != nil {
			return err
		}
		return a.printResult(objectOf(request), "Deleted %s", args[0])
	})
	cmd.Flags().BoolVar(&request.All, "all", false, "delete every version and alias of NAME")
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		name, version, hasVersion := strings.Cut(args[0], "@")
		request.Name = name
		if hasVersion == request.GetAll() {
			return fmt.Errorf("give %[1]s@VERSION to delete one version, or %[1]s --all to delete them all", name)
		}
		if hasVersion {
			request.Version, err = parseVersion(version)
		}
		return err
	}
	return cmd
}

func (a *app) pruneCommand() *cobra.Command {
	request := &svmtreev1.PruneModelRequest{}
	cmd := a.command("prune NAME", "Delete old versions that no alias or rollback needs", func(ctx context.Context, args []string) error {
		request.Name = args[0]
		pruned, err := a.service.PruneModel(ctx, request)
		if err != nil {
			return err
		}
		verb, numbers := "Deleted", strings.Trim(fmt.Sprint(pruned.GetVersions()), "[]")
		if request.GetDryRun() {
			verb = "Would delete"
		}
		return a.printResult(objectOf(pruned), "%s", strings.TrimSuffix(fmt.Sprintf("%s %s of %s: %s", verb, count(len(pruned.GetVersions()), "version"), args[0], numbers), ": "))
	})
	cmd.Flags().Var(into(&request.Keep, atLeast[int32](1)), "keep", "also keep the `N` newest versions")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only say what would be deleted")
	cobra.CheckErr(cmd.MarkFlagRequired("keep"))
	return cmd
}
