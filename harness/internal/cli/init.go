package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/examples"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/scenarios"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init [DIR]", Short: "Start a scenario folder of your own, with one that runs as it is", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			files, err := starterFiles(dir)
			if err != nil {
				return err
			}
			for name := range files {
				if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
					return fmt.Errorf("%s exists already, and nothing was written; name a new folder", filepath.Join(dir, name))
				}
			}
			err = os.MkdirAll(dir, 0o755)
			for name, text := range files {
				if err == nil {
					err = os.WriteFile(filepath.Join(dir, name), text, 0o644)
				}
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s and its manifests. Next:\n  wedge validate %[2]s\n  wedge run %[2]s\n",
					filepath.Join(dir, scenario.MainFile), command.Quote([]string{filepath.Join(dir, scenario.MainFile)}))
			}
			return err
		},
	}
}

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

// starterFiles names the scenario after its folder.
func starterFiles(dir string) (map[string][]byte, error) {
	files := map[string][]byte{"scenario.schema.json": scenarios.Schema}
	absolute, err := filepath.Abs(dir)
	paths, _ := fs.Glob(examples.Starter, "starter/*")
	for _, file := range paths {
		files[path.Base(file)], _ = fs.ReadFile(examples.Starter, file) // embedded
	}
	name := strings.Trim(fmt.Sprintf("%.60s", notInAName.ReplaceAllString(strings.ToLower(filepath.Base(absolute)), "-")), "-")
	files[scenario.MainFile] = slices.Concat([]byte("# yaml-language-server: $schema=scenario.schema.json\n"),
		bytes.Replace(files[scenario.MainFile], []byte("{name: missing-secret}"), fmt.Appendf(nil, "{name: %q}", cmp.Or(name, "my-scenario")), 1))
	return files, err
}
