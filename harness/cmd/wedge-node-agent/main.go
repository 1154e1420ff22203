//go:build linux

// Command wedge-node-agent is what --node-agent runs on a user's nodes.
// It reads a node and carries out remedies, and unlike a lab's agent it can inject no fault.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/agent/act"
	"github.com/wedge/wedge/harness/internal/agent/commands"
)

func main() {
	root := &cobra.Command{Use: "wedge-node-agent", SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(commands.Watch(), commands.Statfs(), commands.Do(act.Do))
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
