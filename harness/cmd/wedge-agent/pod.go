//go:build linux

package main

import (
	"errors"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/agent/bucketfs"
	"github.com/wedge/wedge/harness/internal/agent/cuda"
	"github.com/wedge/wedge/harness/internal/agent/trainer"
)

func bucketfsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "bucketfs BUCKET MOUNTPOINT", Short: "Serve a folder through FUSE until it is unmounted", Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			server, err := bucketfs.Mount(args[0], args[1], bucketfs.FaultFolder)
			if err != nil {
				return err
			}
			log.Printf("mounted %s at %s", args[0], args[1])
			server.Wait()
			log.Printf("%s is unmounted", args[1])
			return nil
		},
	}
}

func trainCommand() *cobra.Command {
	var c trainer.Config
	cmd := &cobra.Command{
		Use: "train", Short: "Stand in for a training program", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if c.StepTime <= 0 {
				return errors.New("--step-time must be above zero")
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM)
			defer stop()
			logger := log.New(os.Stdout, "", log.LstdFlags|log.LUTC)
			uuids, err := cuda.UseVisible()
			if err != nil {
				return err
			}
			logger.Printf("rank %d uses %d GPUs: %s", c.Rank, len(uuids), strings.Join(uuids, " "))
			c.Speed = func() float64 { return fakegpu.Local().Speed(uuids) }
			return trainer.Train(ctx, c, logger)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&c.Rank, "rank", 0, "this worker's index")
	flags.IntVar(&c.World, "world", 1, "how many workers meet at each barrier")
	flags.StringVar(&c.Coordinator, "coordinator", "", "host:port of rank 0")
	flags.IntVar(&c.Steps, "steps", 0, "the last step; 0 trains for ever")
	flags.DurationVar(&c.StepTime, "step-time", 500*time.Millisecond, "how long a step takes")
	flags.DurationVar(&c.Timeout, "timeout", 10*time.Minute, "how long a barrier waits")
	flags.StringVar(&c.Data, "data", "", "a file to read at each step")
	flags.StringVar(&c.Checkpoints, "checkpoints", "", "a folder to save to at each step, and to resume from")
	flags.StringVar(&c.ReadyFile, "ready-file", "", "a file to create after the first step")
	return cmd
}

func smiCommand() *cobra.Command {
	var list bool
	cmd := &cobra.Command{
		Use: "nvidia-smi", Short: "List this container's GPUs", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return cuda.SMI(os.Stdout, list) },
	}
	cmd.Flags().BoolVarP(&list, "list-gpus", "L", false, "one line for each GPU")
	return cmd
}
