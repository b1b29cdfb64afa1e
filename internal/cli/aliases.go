package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const replaceHelp = "take the alias although the inputs, the label or the classes have changed"

// parseTarget reads a version's number, or an alias that points to it.
func parseTarget(text string) (version int32, alias string, err error) {
	if unicode.IsLetter(rune(text[0])) {
		return 0, text, nil
	}
	version, err = parseVersion(text)
	return version, "", err
}

func (a *app) aliasCommand() *cobra.Command {
	request := &svmtreev1.SetAliasRequest{}
	cmd := a.command("alias NAME ALIAS VERSION", "Point an alias at a version, given by its number or by another alias", func(ctx context.Context, args []string) (err error) {
		request.Name, request.Alias = args[0], args[1]
		if request.Version, request.FromAlias, err = parseTarget(args[2]); err != nil {
			return err
		}
		model, err := a.service.SetAlias(ctx, request)
		if err != nil {
			return err
		}
		return a.printAlias(model, request.GetAlias())
	})
	cmd.Flags().BoolVar(&request.Replace, "replace", false, replaceHelp)
	return cmd
}

func (a *app) printAlias(model *svmtreev1.Model, alias string) error {
	return a.printResult(objectOf(model), "%s@%s is now version %d", model.GetName(), alias, model.GetVersion())
}

func (a *app) rollBack(ctx context.Context, args []string) error {
	request := &svmtreev1.RollBackRequest{Name: args[0], Alias: "default"}
	if len(args) > 1 {
		request.Alias = args[1]
	}
	model, err := a.service.RollBack(ctx, request)
	if err != nil {
		return err
	}
	return a.printAlias(model, request.GetAlias())
}

func (a *app) deleteAlias(ctx context.Context, args []string) error {
	request := &svmtreev1.DeleteAliasRequest{Name: args[0], Alias: args[1]}
	if _, err := a.service.DeleteAlias(ctx, request); err != nil {
		return err
	}
	return a.printResult(objectOf(request), "Removed the alias %s@%s", args[0], args[1])
}

func (a *app) splitCommand() *cobra.Command {
	request := &svmtreev1.SplitAliasRequest{}
	cmd := a.candidateCommand("split", "Have a second version answer a share of an alias's calls", request)
	cmd.Example = "  svmtree models split churn default canary --share 0.1"
	cmd.Flags().Var(into(&request.Share, share), "share", "the `SHARE` of calls, between 0 and 1, that VERSION answers")
	cmd.MarkFlagsOneRequired("share", "stop")
	return cmd
}

func (a *app) shadowCommand() *cobra.Command {
	cmd := a.candidateCommand("shadow", "Compare a second version's answers on an alias's calls, without using them", &svmtreev1.SplitAliasRequest{})
	cmd.Example = "  svmtree models shadow churn default canary"
	return cmd
}

func (a *app) candidateCommand(name, short string, request *svmtreev1.SplitAliasRequest) *cobra.Command {
	var stop bool
	cmd := a.command(name+" NAME ALIAS [VERSION]", short, func(ctx context.Context, args []string) (err error) {
		request.Name, request.Alias = args[0], args[1]
		if stop == (len(args) > 2) {
			return errors.New("give NAME, ALIAS and then either a VERSION or --stop")
		} else if stop {
			return a.stopCandidate(ctx, args[0], args[1])
		}
		if request.Version, request.FromAlias, err = parseTarget(args[2]); err != nil {
			return err
		}
		model, err := a.service.SplitAlias(ctx, request)
		if err != nil {
			return err
		}
		work := "shadows"
		if request.GetShare() > 0 {
			work = "answers " + percentage(request.GetShare()) + " of"
		}
		return a.printResult(objectOf(model), "Version %d now %s the calls to %s@%s", model.GetVersion(), work, args[0], args[1])
	})
	cmd.Flags().BoolVar(&stop, "stop", false, "leave the alias with its own version alone")
	return cmd
}

func (a *app) stopCandidate(ctx context.Context, name, alias string) error {
	model, err := a.service.SetAlias(ctx, &svmtreev1.SetAliasRequest{Name: name, Alias: alias, FromAlias: alias})
	if err != nil {
		return err
	}
	return a.printResult(objectOf(model), "Only version %d now sees the calls to %s@%s", model.GetVersion(), name, alias)
}

// drawCandidate gives a split's candidate its share of whole files, since the
// server sees only the version that a file is pinned to.
func drawCandidate(ref string, m *svmtreev1.Model) (candidate string, drawn bool) {
	_, alias, _ := strings.Cut(ref, "@")
	for _, split := range m.GetSplits() {
		if split.GetAlias() == cmp.Or(alias, "default") && rand.Float64() < split.GetShare() { //nolint:gosec // no secret depends on it
			return reference(m.GetName(), split.GetCandidate()), true
		}
	}
	return "", false
}

func percentage(share float64) string { return fmt.Sprintf("%.6g%%", 100*share) }

// describeAliases lists a version's aliases, with its part in any split.
func describeAliases(m *svmtreev1.Model) []string {
	aliases := slices.Clone(m.GetAliases())
	for _, split := range m.GetSplits() {
		switch own := slices.Index(aliases, split.GetAlias()); {
		case own < 0 && split.GetShare() == 0:
			aliases = append(aliases, "shadow of "+split.GetAlias())
		case own < 0:
			aliases = append(aliases, percentage(split.GetShare())+" of "+split.GetAlias())
		case split.GetShare() > 0:
			aliases[own] = percentage(1-split.GetShare()) + " of " + split.GetAlias()
		}
	}
	return aliases
}

func (a *app) listChanges(ctx context.Context, args []string) error {
	changes, err := allPages(func(token string) (*svmtreev1.ListChangesResponse, error) {
		return a.service.ListChanges(ctx, &svmtreev1.ListChangesRequest{Name: args[0], PageSize: pageSize, PageToken: token})
	}, (*svmtreev1.ListChangesResponse).GetChanges)
	if err != nil {
		return err
	}
	number := func(version int32) string {
		if version == 0 {
			return "-"
		}
		return fmt.Sprint(version)
	}
	return printList(a, "changes", changes, []string{"TIME", "ACTION", "ALIAS", "VERSION", "PREVIOUS", "ROLE"}, func(c *svmtreev1.Change) []string {
		action := c.GetAction()
		if c.GetShare() > 0 {
			action += " " + percentage(c.GetShare())
		}
		return []string{localTime(c.GetTime()), action, cmp.Or(c.GetAlias(), "-"), number(c.GetVersion()), number(c.GetPreviousVersion()), cmp.Or(c.GetRole(), "-")}
	})
}
