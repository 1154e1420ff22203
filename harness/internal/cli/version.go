package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/util/buildinfo"
)

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print Wedge's version", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions}
	wantsJSON := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		info := buildinfo.Read()
		if wantsJSON() {
			return writeJSON(cmd.OutOrStdout(), info)
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "wedge %s (%s, %s)\n", info.Version, info.Go, info.Platform)
		return err
	}
	return cmd
}
