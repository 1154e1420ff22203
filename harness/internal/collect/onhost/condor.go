package onhost

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// HTCondor rotates a log at 10 MiB unless told otherwise.
const mostLogBytes = 16 << 20

// ReadCondor gathers the logs of this execute node's startd and master.
func ReadCondor(ctx context.Context) (detect.Input, error) {
	in := detect.Input{Set: &evidence.Set{}, Now: time.Now(), Thresholds: detect.DefaultThresholds()}
	host, _ := os.Hostname()
	for _, daemon := range []string{"startd", "master"} {
		path, err := bounded(ctx, command.New("condor_config_val", strings.ToUpper(daemon)+"_LOG"))
		if err != nil {
			return in, fmt.Errorf("cannot ask HTCondor; run this on an execute node, with condor_config_val on PATH: %w", err)
		}
		rotated, _ := tail(path + ".old")
		text, err := tail(path)
		if err != nil {
			return in, fmt.Errorf("%w; run this on an execute node, as a user who can read its logs", err)
		}
		in.DaemonLogs = append(in.DaemonLogs, evidence.DaemonLog{Host: host, Path: path, Daemon: daemon, Lines: strings.Split(rotated+text, "\n")})
	}
	return in, nil
}

func tail(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, _ = file.Seek(-mostLogBytes, io.SeekEnd) // fails, and stays at the start, in a smaller file
	text, err := io.ReadAll(file)
	return string(text), err
}
