// Package progress tells the user what is going on: with a spinner on a
// terminal, and in plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	spinEvery   = 120 * time.Millisecond
	remindEvery = 30 * time.Second
	spinner     = `|/-\`
)

// A Log may be used by several goroutines.
type Log struct {
	mu      sync.Mutex
	out     io.Writer
	width   func() int // nil unless out is a terminal
	start   time.Time
	running []*task
	frame   int
}

type task struct {
	name  string
	start time.Time
}

// New returns a log that writes to out.
func New(out io.Writer) *Log {
	l := &Log{out: out, start: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		l.width = func() int {
			width, _, _ := term.GetSize(int(file.Fd()))
			return max(width, 20)
		}
	}
	return l
}

// Say writes one line.
func (l *Log) Say(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write(line)
}

func (l *Log) write(line string) {
	if l.width != nil {
		fmt.Fprint(l.out, "\r\x1b[K")
	}
	elapsed := int(time.Since(l.start).Seconds())
	fmt.Fprintf(l.out, "%2d:%02d  %s\n", elapsed/60, elapsed%60, line)
}

// Do runs a long piece of work, and shows that it is alive.
func (l *Log) Do(name string, work func() error) (err error) {
	l.Report(name, func() string {
		err = work()
		if err != nil {
			return "stopped"
		}
		return "done"
	})
	return err
}

// Report is Do for work that words its own outcome.
func (l *Log) Report(name string, work func() (outcome string)) {
	t := &task{name: name, start: time.Now()}
	l.mu.Lock()
	l.running = append(l.running, t)
	every := spinEvery
	if l.width == nil {
		every = remindEvery
		l.write(name + " ...")
	}
	l.mu.Unlock()

	done := make(chan struct{})
	var reminders sync.WaitGroup
	reminders.Go(func() {
		for tick := time.Tick(every); ; {
			select {
			case <-done:
				return
			case <-tick:
				l.remind(t)
			}
		}
	})
	outcome := work()
	close(done)
	reminders.Wait()

	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = slices.DeleteFunc(l.running, func(other *task) bool { return other == t })
	l.write(fmt.Sprintf("%s: %s (%.0fs)", name, outcome, time.Since(t.start).Seconds()))
}

func (l *Log) remind(t *task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t != l.running[0] {
		return // the oldest speaks for all
	}
	names := make([]string, len(l.running))
	for i, other := range l.running {
		names[i] = fmt.Sprintf("%s (%.0fs)", other.name, time.Since(other.start).Seconds())
	}
	if l.width == nil {
		l.write("under way: " + strings.Join(names, ", "))
		return
	}
	l.frame++
	line := []rune(fmt.Sprintf("%c %s", spinner[l.frame%len(spinner)], strings.Join(names, ", ")))
	fmt.Fprint(l.out, "\r\x1b[K", string(line[:min(len(line), l.width()-1)]))
}
