//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/agent/gpu"
	"github.com/wedge/wedge/harness/internal/agent/inject"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/probe"
)

func watchCommand() *cobra.Command {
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
			return probe.Watch(cmd.Context(), os.Stdout, gpus.Read)
		},
	}
}

func statfsCommand() *cobra.Command {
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

func holdCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hold JSON", Short: "Hold a fault while heartbeats come on standard input", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var fault nodeops.Fault
			if err := json.Unmarshal([]byte(args[0]), &fault); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			return inject.Hold(ctx, fault, os.Stdin, os.Stdout)
		},
	}
}

func doCommand() *cobra.Command {
	return &cobra.Command{
		Use: "do JSON", Short: "Carry out one action", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			var action nodeops.Action
			if err := json.Unmarshal([]byte(args[0]), &action); err != nil {
				return err
			}
			return inject.Do(action)
		},
	}
}
