// Package hostload measures how many tasks compete for each of the host's cores.
// A lab's timers are seconds, so a long queue changes what happens in it.
package hostload

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const sampleEvery = 100 * time.Millisecond

// A level is reached if, over its window, more tasks than queue were runnable for each core, and the cores were less idle than idle.
// It takes both, since some kernels let a queue form on one core beside an idle one.
type level struct {
	window      time.Duration
	queue, idle float64
	// sparesIntended is set if the load that faults make on purpose does not count.
	sparesIntended bool
}

var (
	full = level{window: 3 * time.Second, queue: 2, idle: 0.15}
	// Here kubelet takes seconds to start a hook or to stop a container.
	overloaded = level{window: 25 * time.Second, queue: 12, idle: 0.03, sparesIntended: true}
)

// A sample has the runnable tasks for each core, and the clock ticks since boot.
type sample struct {
	queue, idleTicks, ticks, cores float64
	// intended is the part of the queue that faults may account for.
	intended float64
}

// A Meter measures nothing where there is no /proc/stat, and then always finds room.
type Meter struct {
	mu              sync.Mutex
	recent          []sample
	lastOverload    time.Time
	intendedThreads int
}

// IntendLoad keeps a fault's busy threads from counting as an overload, until done is called.
func (m *Meter) IntendLoad(threads int) (done func()) {
	m.changeIntended(threads)
	return func() { m.changeIntended(-threads) }
}

func (m *Meter) changeIntended(by int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.intendedThreads += by
}

// Start measures until ctx ends.
func Start(ctx context.Context) *Meter {
	m := &Meter{}
	go func() {
		for tick := time.Tick(sampleEvery); ctx.Err() == nil; <-tick {
			text, _ := os.ReadFile("/proc/stat")
			m.add(parse(string(text)), time.Now())
		}
	}()
	return m
}

func parse(stat string) (s sample) {
	for line := range strings.Lines(stat) {
		name, values, _ := strings.Cut(line, " ")
		for i, field := range strings.Fields(values) {
			value, _ := strconv.ParseFloat(field, 64)
			switch {
			case name == "procs_running":
				s.queue = value - 1 // without the reader itself
			case name == "cpu" && (i == 3 || i == 4): // idle and iowait
				s.ticks, s.idleTicks = s.ticks+value, s.idleTicks+value
			case name == "cpu" && i < 8: // the rest repeats user time
				s.ticks += value
			case name != "cpu" && strings.HasPrefix(name, "cpu") && i == 0:
				s.cores++
			}
		}
	}
	s.queue /= max(1, s.cores)
	return s
}

func (m *Meter) add(s sample, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s.intended = min(s.queue, float64(m.intendedThreads)/max(1, s.cores))
	m.recent = append(m.recent, s)
	if len(m.recent) > int(overloaded.window/sampleEvery) {
		m.recent = slices.Delete(m.recent, 0, 1)
	}
	if m.reached(overloaded) {
		m.lastOverload = now
	}
}

func (m *Meter) reached(l level) bool {
	count := int(l.window / sampleEvery)
	if len(m.recent) < count {
		return false
	}
	var queue float64
	for _, s := range m.recent[len(m.recent)-count:] {
		queue += s.queue
		if l.sparesIntended {
			queue -= s.intended
		}
	}
	first := m.recent[len(m.recent)-count]
	last := m.recent[len(m.recent)-1]
	return queue/float64(count) > l.queue && last.idleTicks-first.idleTicks < l.idle*(last.ticks-first.ticks)
}

func (m *Meter) hasRoom() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.reached(full)
}

// AwaitRoom returns once what began at last has had time to show in the load, and the load is low; or as soon as waiting is useless.
func (m *Meter) AwaitRoom(ctx context.Context, last time.Time, useless func() bool) {
	for tick := time.Tick(sampleEvery); ctx.Err() == nil && !useless() && (time.Since(last) < full.window || !m.hasRoom()); {
		<-tick
	}
}

// OverloadSince describes an overload after start, or is empty.
func (m *Meter) OverloadSince(start time.Time) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.lastOverload.After(start.Add(overloaded.window / 2)) {
		return ""
	}
	return fmt.Sprintf("the host was overloaded: for %s, over %.0f tasks competed for each core. Stop other work, or use fewer --workers", overloaded.window, overloaded.queue)
}
