package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/explore"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func loadAll(names []string) (docs []*scenario.Document, err error) {
	for _, name := range names {
		doc, loadErr := scenario.Load(name)
		docs = append(docs, doc)
		err = errors.Join(err, loadErr)
	}
	return docs, err
}

func completeScenario(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return scenario.Catalogue(), cobra.ShellCompDirectiveDefault
}

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "validate FILE...", Short: "Check scenarios, and the files that they apply, without a cluster", ValidArgsFunction: completeScenario}
	strict := cmd.Flags().Bool("strict", false, "refuse checks that cannot fail, where it would only warn of them")
	cmd.RunE = func(cmd *cobra.Command, files []string) (problems error) {
		if len(files) == 0 {
			return errors.New("name the scenario files to check: wedge validate FILE")
		}
		for _, file := range files {
			if explore.IsSpace(file) {
				problems = errors.Join(problems, validateSpace(cmd, file))
				continue
			}
			doc, err := scenario.Load(file)
			if err == nil {
				err = doc.CheckObjects()
			}
			if err == nil && *strict {
				err = errors.Join(doc.Warnings()...)
			}
			problems = errors.Join(problems, err)
			if err == nil {
				printWarnings(cmd, doc)
				fmt.Fprintf(cmd.OutOrStdout(), "ok: %s, with %d arms\n", doc.Metadata.Name, len(doc.Arms))
			}
		}
		return problems
	}
	return cmd
}

func printWarnings(cmd *cobra.Command, doc *scenario.Document) {
	for _, warning := range doc.Warnings() {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}
