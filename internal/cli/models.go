package cli

import (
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
	return group("models", "List, show, export, import, alias and delete models",
		a.command("list [NAME]", "List every version, or those of one model", a.listModels),
		a.showCommand(),
		a.command("export REF FILE", "Save a version as a model file; - is standard output", a.exportModel),
		a.importCommand(),
		a.command("alias NAME ALIAS VERSION", "Point an alias at a version, to roll out or back", a.setAlias),
		a.command("unalias NAME ALIAS", "Remove an alias", a.deleteAlias),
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
	header := []string{"NAME", "VERSION", "CREATED", "SIZE", "ALIASES"}
	return printList(a, "models", models, header, func(m *svmtreev1.Model) []string {
		return []string{m.GetName(), fmt.Sprint(m.GetVersion()), localTime(m.GetCreateTime()),
			size(m.GetSizeBytes()), strings.Join(m.GetAliases(), ", ")}
	})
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
			return a.printJSON(objectOf(model))
		}
		a.printModel(model)
		return report.Tree(a.stdout, model.GetSummary())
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
	if aliases := model.GetAliases(); len(aliases) > 0 {
		title += " (" + strings.Join(aliases, ", ") + ")"
	}
	a.print("%s, stored %s, %s", title, localTime(model.GetCreateTime()), size(model.GetSizeBytes()))
	var names []string
	for _, feature := range model.GetSummary().GetFeatures() {
		if feature.GetName() != "" {
			names = append(names, feature.GetName())
		}
	}
	features := count(len(model.GetSummary().GetFeatures()), "feature")
	if len(names) > 0 {
		features += ": " + table.QuoteList(names)
	}
	a.printField("Input", "%s", features)
	a.printTraining(model.GetSummary().GetTraining())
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

func (a *app) setAlias(ctx context.Context, args []string) error {
	name, alias := args[0], args[1]
	version, err := parseVersion(args[2])
	if err != nil {
		return err
	}
	model, err := a.service.SetAlias(ctx, &svmtreev1.SetAliasRequest{Name: name, Alias: alias, Version: version})
	if err != nil {
		return err
	}
	return a.printResult(objectOf(model), "%s@%s is now version %d", name, alias, version)
}

func (a *app) deleteAlias(ctx context.Context, args []string) error {
	request := &svmtreev1.DeleteAliasRequest{Name: args[0], Alias: args[1]}
	if _, err := a.service.DeleteAlias(ctx, request); err != nil {
		return err
	}
	return a.printResult(objectOf(request), "Removed the alias %s@%s", args[0], args[1])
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
