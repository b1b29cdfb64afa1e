package cli

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/report"
	"github.com/svmtree/svmtree/internal/tablefile"
)

// sayFailure reports the error of a command. A refused file gets a line for each
// problem, and then a command that gets past them.
func (a *app) sayFailure(err error, args []string) {
	refusal, ok := errors.AsType[*tablefile.Refusal](err)
	if !ok {
		a.say("svmtree: %s", a.explain(err))
		return
	}
	prefix := "svmtree: "
	for line := range strings.SplitSeq(a.explain(err), "\n") {
		a.say("%s%s", prefix, line)
		prefix = "  "
	}
	if command := mendedCommand(args, refusal.Remedies); len(refusal.Remedies) > 0 && command == report.Printable(command) {
		a.say("Check that these flags suit your data; with them the file can be read as it is:")
		a.say("  %s", command)
	}
}

// mendedCommand is the command line with more flags, for a POSIX shell.
func mendedCommand(args []string, remedies []tablefile.Remedy) string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	words := []string{"svmtree"}
	for k, arg := range args[:end] {
		const token = `"$SVMTREE_TOKEN"` // errors end up in logs
		switch {
		case k > 0 && args[k-1] == "--token":
			words = append(words, token)
		case strings.HasPrefix(arg, "--token="):
			words = append(words, "--token="+token)
		default:
			words = append(words, shellQuote(arg))
		}
	}
	for _, remedy := range remedies {
		words = append(words, asFlag(problem.Part{Option: string(remedy.Option)}).Text, shellQuote(remedy.Value))
	}
	for _, arg := range args[end:] {
		words = append(words, shellQuote(arg))
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w@+:,./-][\w@+:,./=-]*$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
