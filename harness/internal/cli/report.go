package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/reports"
)

type reportOptions struct {
	out, against string
	format       *choice
}

func reportCommand() *cobra.Command {
	options := reportOptions{format: newChoice("text", "json", "markdown")}
	cmd := &cobra.Command{
		Use: "report DIR...", Short: "Merge run folders or searches, compare them with an earlier run, or write a run's report again",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs), RunE: options.run,
	}
	cmd.Flags().StringVar(&options.out, "out", "", "write the merged result.json, junit.xml and index.html in this `DIR`")
	cmd.Flags().StringVar(&options.against, "against", "", "list what differs from an earlier run: its `DIR|result.json`")
	cmd.Flags().VarP(options.format, "output", "o", "the form of the output; markdown suits a GitHub job summary")
	return cmd
}

func (o *reportOptions) run(cmd *cobra.Command, dirs []string) error {
	if len(dirs) == 0 {
		return errors.New("name a run folder, or a folder that holds some")
	}
	searches, err := exploration.Find(dirs...)
	if err != nil {
		return err
	}
	runs, err := runfolder.ReadAll(dirs...)
	if len(searches) > 0 && err != nil {
		return o.reportSearches(cmd, searches)
	}
	if len(searches) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s has a search, which is left out; name the folders of searches by themselves\n", searches[0].Dir)
	}
	if err != nil {
		return err
	}
	var earlier reports.Result
	if o.against != "" {
		earlier, err = runfolder.Baseline(o.against)
		if err != nil {
			return fmt.Errorf("--against: %w", err)
		}
	}
	if o.out != "" {
		if err := makeMergedFolder(o.out); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	var written string
	var unwritten error
	for _, dir := range slices.Sorted(maps.Keys(runs)) {
		clean, err := runfolder.Clean(dir, runs[dir])
		if err != nil {
			return inconclusive(err)
		}
		runs[dir] = clean.Result
		if o.out == "" && len(runs) == 1 {
			written, unwritten = rewriteReport(clean, cmd.ErrOrStderr())
		}
		if o.out != "" {
			addMissingReport(clean, cmd.ErrOrStderr())
		}
	}
	if errors.Is(unwritten, errForeign) {
		return unwritten
	}
	merged, err := runs.Merge(o.out)
	if err != nil {
		return err
	}
	if o.against != "" {
		merged.Merged.Comparison = merged.Compare(earlier)
	}
	if o.out != "" {
		written, unwritten = saveMerged(o.out, merged, cmd.ErrOrStderr())
	}
	err = errors.Join(unwritten, o.print(cmd.OutOrStdout(), merged))
	if written != "" && err == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "Report:", written)
	}
	return exitFor(merged.Verdict, err)
}

// exitFor gives a verdict's exit status. A pass whose files could not be written is inconclusive.
func exitFor(verdict reports.Verdict, err error) error {
	switch {
	case verdict == reports.Fail:
		return &exit{exitFail, err}
	case verdict != reports.Pass || err != nil:
		return &exit{exitInconclusive, err}
	}
	return nil
}

func (o *reportOptions) print(out io.Writer, merged reports.Result) error {
	switch o.format.value {
	case "json":
		return merged.WriteJSON(out)
	case "markdown":
		merged.WriteMarkdown(out)
	default:
		merged.WriteText(out, wantsColour(out))
	}
	return nil
}

func wantsColour(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == ""
}
