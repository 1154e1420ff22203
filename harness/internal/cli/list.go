package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/collect/ingest"
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
	"github.com/wedge/wedge/reports"
)

// longestSearch is ample for a message. A whole log is for `wedge diagnose`.
const longestSearch = 128 << 10

func listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the built-in scenarios, or find one by component, tag or error message", Args: cobra.NoArgs}
	wantsJSON := outputFlag(cmd)
	var filter catalogue.Filter
	cmd.Flags().StringSliceVar(&filter.Components, "component", nil, "only scenarios that use the component of this `NAME`, such as kueue or slurm")
	cmd.Flags().StringSliceVar(&filter.Tags, "tag", nil, "only scenarios with this `TAG`, such as quota or storage")
	search := cmd.Flags().String("search", "", "only scenarios that fit this `TEXT`, the best first: an error message as you saw it, a few words, or - for standard input")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all, err := catalogue.Load()
		if err != nil {
			return err
		}
		entries, err := filter.Apply(all)
		if err != nil {
			return err
		}
		var findings []reports.Finding
		if cmd.Flags().Changed("search") {
			text, err := searchText(*search, cmd.InOrStdin())
			if err != nil {
				return err
			}
			findings = findingsIn(cmd.Context(), text)
			entries = catalogue.Search(entries, text, findings)
		}
		if wantsJSON() {
			err = writeJSON(cmd.OutOrStdout(), append([]catalogue.Entry{}, entries...))
		} else {
			err = writeEntries(cmd.OutOrStdout(), entries)
		}
		if err == nil && len(entries) == 0 {
			return &exit{status: exitFail, err: noMatch(findings)}
		}
		return err
	}
	return cmd
}

func searchText(flag string, stdin io.Reader) (string, error) {
	text := flag
	if flag == "-" {
		piped, err := io.ReadAll(io.LimitReader(stdin, longestSearch+1))
		if err != nil {
			return "", err
		}
		text = string(piped)
	}
	switch {
	case strings.TrimSpace(text) == "":
		return "", errors.New("--search: the text is empty; give an error message or a few words")
	case len(text) > longestSearch:
		return "", fmt.Errorf("--search: the text is over %d KiB; give a whole log to `wedge diagnose`, which names scenarios too", longestSearch>>10)
	}
	return text, nil
}

var schedulerMessage = regexp.MustCompile(`^\s*0/\d+ nodes are available`)

// findingsIn runs the detectors on a text. One that is no evidence may still be found by its words, so that is no error.
func findingsIn(ctx context.Context, text string) []reports.Finding {
	// The scheduler's message is often pasted without its event, and is evidence only as one.
	if schedulerMessage.MatchString(text) {
		text = "Warning  FailedScheduling  10m  default-scheduler  " + strings.TrimSpace(text)
	}
	snapshot, err := ingest.Read(ctx, []string{"-"}, strings.NewReader(text), ingest.Options{})
	if err != nil {
		return nil
	}
	return snapshot.Findings()
}

func noMatch(findings []reports.Finding) error {
	if len(findings) == 0 {
		return errors.New("no built-in scenario matches")
	}
	return fmt.Errorf("no built-in scenario matches; the detectors read the text as %s / %s, and `wedge diagnose -` says more", findings[0].ID, findings[0].Cause)
}

func writeEntries(out io.Writer, entries []catalogue.Entry) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, entry := range entries {
		fmt.Fprintf(table, "%s\t%s\n", entry.Name, entry.Summary)
		if entry.Match != "" {
			fmt.Fprintf(table, "\t(%s)\n", entry.Match)
		}
	}
	return table.Flush()
}
