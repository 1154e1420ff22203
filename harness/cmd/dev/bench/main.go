// Command bench measures bin/wedge on real labs, each row beside its baseline. `make bench` runs it.
// A missed target is printed and is no error; a wrong verdict is one.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

var rows = map[string]func(*bench, context.Context) error{
	"lab": (*bench).lab, "fuse": (*bench).fuse, "catalogue": (*bench).catalogue, "repeats": (*bench).repeats, "busy": (*bench).busy,
	"edit": (*bench).edit, "explore": (*bench).explore, "nodes": (*bench).thousandNodes, "flagship": (*bench).flagship,
	"fresh": (*bench).fresh,
}

func main() {
	b := &bench{program: "bin/wedge"}
	flag.StringVar(&b.images, "images", "auto", "as for wedge")
	flag.IntVar(&b.times, "times", 0, "how often to run a row that repeats, in place of its own number")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.measure(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (b *bench) measure(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		if rows[name] == nil {
			return fmt.Errorf("ROWS: %w", suggest.Unknown("row", name, append(slices.Collect(maps.Keys(rows)), "diagnose")))
		}
	}
	if _, err := docker.Find(ctx); err != nil {
		return err
	}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	for _, name := range names {
		err = errors.Join(err, rows[name](b, ctx), b.wedge("lab", "down").Do(context.WithoutCancel(ctx)))
	}
	return err
}
