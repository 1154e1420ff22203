package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/doctor"
	"github.com/wedge/wedge/harness/internal/util/home"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

const (
	guardEvery = 3 * time.Second
	// With less, etcd cannot begin its next log.
	leastRoom = 64 << 20
)

// A hostFailure is the cause with which a guard ends a run.
type hostFailure struct{ error }

func hostFailed(ctx context.Context) bool {
	_, failed := errors.AsType[hostFailure](context.Cause(ctx))
	return failed
}

// A guard ends a run whose disk is full or whose engine has died, since a lab then fails in ways that look like results.
type guard struct {
	stop    context.CancelCauseFunc
	history *history.Log
	folders []string
	// hadEngine is unset if none answered at the start, which a lab reports with better advice.
	hadEngine bool
}

func startGuard(ctx context.Context, stop context.CancelCauseFunc, out string, log *history.Log) *guard {
	info, err := docker.Find(ctx)
	labs, _ := home.Dir("labs") // a lab reports that too
	g := &guard{stop: stop, history: log, folders: []string{out, labs, info.DockerRootDir}, hadEngine: err == nil}
	g.check(ctx)
	go func() {
		for tick := time.Tick(timescale.Of(guardEvery)); ctx.Err() == nil; g.check(ctx) {
			<-tick
		}
	}()
	return g
}

// check ends the run if the host has failed.
func (g *guard) check(ctx context.Context) {
	if ctx.Err() == nil {
		if err := g.failure(ctx); err != nil {
			g.stop(hostFailure{err})
		}
	}
}

func (g *guard) failure(ctx context.Context) error {
	for _, folder := range g.folders {
		if free, known := doctor.FreeBytes(folder); known && free < leastRoom {
			return fmt.Errorf("the disk of %s is full (%d MiB free); make room, and run again", folder, free>>20)
		}
	}
	if err := g.history.Err(); err != nil {
		return fmt.Errorf("the history cannot be written: %w", err)
	}
	if g.hadEngine {
		if err := docker.Ping(ctx); err != nil {
			return fmt.Errorf("the Docker engine stopped answering; start it, and `wedge lab down` removes what is left: %w", err)
		}
	}
	return nil
}
