//go:build linux

// Command wedge-agent runs on a lab's nodes and in its pods.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/agent/commands"
	"github.com/wedge/wedge/harness/internal/agent/inject"
)

func main() {
	root := &cobra.Command{Use: "wedge-agent", SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(commands.Watch(), commands.Statfs(), holdCommand(), loadCommand(), etcdAlarmsCommand(), commands.Do(inject.Do),
		bucketfsCommand(), trainCommand(), smiCommand())
	if filepath.Base(os.Args[0]) == "nvidia-smi" {
		root.SetArgs(append([]string{"nvidia-smi"}, os.Args[1:]...))
	}
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
