//go:build linux

// Package commands has the subcommands that a lab's agent shares with the one for users' nodes.
package commands

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/agent/gpu"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/probe"
)

// Watch reads the node.
func Watch() *cobra.Command {
	return &cobra.Command{
		Use: "watch", Short: "Print the node's facts until standard input closes",
		RunE: func(cmd *cobra.Command, _ []string) error {
			gpus, err := gpu.Open()
			if err != nil {
				return err
			}
			// The engine keeps our output open after its client has gone.
			go func() {
				_, _ = os.Stdin.Read(make([]byte, 1))
				os.Exit(0)
			}()
			guard := gpu.Guard{Ask: gpus.Read}
			return probe.Watch(cmd.Context(), os.Stdout, guard.Read)
		},
	}
}

// Statfs is what Watch starts to ask a mount for its state.
func Statfs() *cobra.Command {
	return &cobra.Command{
		Use: probe.StatfsCommand + " PATH", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if !probe.InOwnMountNamespace() {
				return fmt.Errorf("%s unmounts what it sees, so only the agent may start it", probe.StatfsCommand)
			}
			fmt.Println(probe.Statfs(args[0]))
			return nil
		},
	}
}

// Do passes one action to do.
func Do(do func(nodeops.Action) error) *cobra.Command {
	return &cobra.Command{
		Use: "do JSON", Short: "Carry out one action", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			var action nodeops.Action
			if err := json.Unmarshal([]byte(args[0]), &action); err != nil {
				return err
			}
			return do(action)
		},
	}
}
