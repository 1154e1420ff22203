// Package trainer stands in for a training program. It counts steps, meets the
// other workers at a barrier after each, and checkpoints. It computes nothing.
package trainer

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Config is one worker's settings.
type Config struct {
	Rank, World int
	// Coordinator is the host and port of rank 0.
	Coordinator string
	// Steps is where training ends; 0 is never.
	Steps    int
	StepTime time.Duration
	// Timeout bounds each barrier, as NCCL's watchdog bounds a collective.
	Timeout time.Duration
	// Data is a file that each step reads. Checkpoints is a folder.
	Data, Checkpoints string
	// ReadyFile is created after the first step, for a readiness probe.
	ReadyFile string
	// Speed, if set, is that of the slowest GPU, where 1 is full speed.
	Speed func() float64
}

// Train runs until the last step, an error, or the end of ctx.
func Train(ctx context.Context, c Config, logger *log.Logger) error {
	saved, err := c.lastCheckpoint()
	if err != nil {
		return err
	}
	peers, start, err := join(ctx, c, saved)
	if err != nil {
		return err
	}
	defer peers.leave()
	if start > 0 {
		logger.Printf("rank %d resumed from the checkpoint of step %d", c.Rank, start)
	} else {
		logger.Printf("rank %d starts from scratch", c.Rank)
	}
	tick := time.Tick(c.StepTime)
	for step := start + 1; c.Steps == 0 || step <= c.Steps; step++ {
		if err := c.awaitSlowGPU(ctx); err != nil {
			return err
		}
		if err := c.step(step, peers); err != nil {
			return err
		}
		logger.Printf("rank %d finished step %d", c.Rank, step)
		if step == start+1 && c.ReadyFile != "" {
			if err := os.WriteFile(c.ReadyFile, nil, 0o644); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tick:
		}
	}
	return nil
}

// awaitSlowGPU stretches a step, and so keeps the other workers waiting at the barrier.
func (c Config) awaitSlowGPU(ctx context.Context) error {
	if c.Speed == nil {
		return nil
	}
	speed := c.Speed()
	if speed >= 1 {
		return nil
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(time.Duration(float64(c.StepTime) / speed)):
		return nil
	}
}

func (c Config) step(step int, peers *group) error {
	if c.Data != "" {
		if _, err := os.ReadFile(c.Data); err != nil {
			return fmt.Errorf("loading a batch: %w", err)
		}
	}
	if err := peers.barrier(step); err != nil {
		return err
	}
	if c.Checkpoints == "" {
		return nil
	}
	draft := c.checkpoint() + ".new"
	if err := os.WriteFile(draft, []byte(strconv.Itoa(step)+"\n"), 0o644); err != nil {
		return fmt.Errorf("saving a checkpoint: %w", err)
	}
	return os.Rename(draft, c.checkpoint())
}

func (c Config) checkpoint() string {
	return filepath.Join(c.Checkpoints, fmt.Sprintf("rank-%d.ckpt", c.Rank))
}

func (c Config) lastCheckpoint() (int, error) {
	if c.Checkpoints == "" {
		return 0, nil
	}
	text, err := os.ReadFile(c.checkpoint())
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}
