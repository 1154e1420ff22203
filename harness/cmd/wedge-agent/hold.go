//go:build linux

package main

import (
	"encoding/json"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/agent/inject"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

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

func loadCommand() *cobra.Command {
	var threads, bytes int
	cmd := &cobra.Command{
		Use: inject.LoadCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return inject.RunLoad(threads, bytes, os.Stdin, os.Stdout) },
	}
	cmd.Flags().IntVar(&threads, "threads", 0, "how many threads to keep busy")
	cmd.Flags().IntVar(&bytes, "bytes", 0, "how much memory to take")
	return cmd
}
