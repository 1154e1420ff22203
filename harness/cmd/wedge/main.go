// Command wedge reproduces the failures that wedge GPU batch clusters.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/wedge/wedge/harness/internal/cli"
	"github.com/wedge/wedge/harness/internal/collect/kube"
)

func main() {
	ctx, interrupt := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		// Ctrl-C also ends whatever reads our output, which must not cut the clean-up short.
		signal.Ignore(syscall.SIGPIPE)
		interrupt(errors.New("interrupted"))
		for range signals {
			fmt.Fprintln(os.Stderr, `Still cleaning up. Ctrl-\ quits at once; "wedge lab down" then removes what is left.`)
		}
	}()
	kube.Hush()
	args := os.Args[1:]
	if filepath.Base(os.Args[0]) == "wedge-"+cli.UnkillableStep {
		args = append([]string{cli.UnkillableStep}, args...)
	}
	os.Exit(cli.Main(ctx, args, os.Stdout, os.Stderr))
}
