package trainer

import (
	"bytes"
	"errors"
	"log"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func TestWorkersResumeTogetherFromTheCheckpoint(t *testing.T) {
	dir := t.TempDir()
	train := func(steps int) string {
		config := Config{World: 2, Coordinator: freeAddress(t), Steps: steps, StepTime: time.Millisecond, Timeout: time.Minute, Checkpoints: dir}
		coordinator := make(chan error)
		go func() { coordinator <- Train(t.Context(), config, log.New(&bytes.Buffer{}, "", 0)) }()
		var output bytes.Buffer
		worker := config
		worker.Rank = 1
		if err := errors.Join(Train(t.Context(), worker, log.New(&output, "", 0)), <-coordinator); err != nil {
			t.Fatal(err)
		}
		return output.String()
	}
	train(3)
	if got, want := train(4), "rank 1 resumed from the checkpoint of step 3\nrank 1 finished step 4\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABarrierTellsASilentPeerFromALostOne(t *testing.T) {
	for want, leaves := range map[string]bool{"Watchdog caught collective operation timeout": false, "lost a peer": true} {
		ours, theirs := net.Pipe()
		if leaves {
			theirs.Close()
		}
		err := (&group{config: Config{Timeout: time.Millisecond}, peers: []net.Conn{ours}}).barrier(1)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASlowGPUStretchesEachStep(t *testing.T) {
	for speed, want := range map[float64]time.Duration{1: 3 * time.Second, 0.25: 12 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			config := Config{Steps: 3, StepTime: time.Second, Speed: func() float64 { return speed }}
			err := Train(t.Context(), config, log.New(&bytes.Buffer{}, "", 0))
			if took := time.Since(start); err != nil || took != want {
				t.Errorf("at speed %g: %s, %v; want %s", speed, took, err, want)
			}
		})
	}
}
