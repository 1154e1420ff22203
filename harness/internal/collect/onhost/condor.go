package onhost

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/condor"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// HTCondor rotates a log at 10 MiB unless told otherwise.
const mostLogBytes = 16 << 20

// ReadCondor gathers the held jobs of this host's schedd, if it has one, and the logs of its startd and master.
func ReadCondor(ctx context.Context) (detect.Input, error) {
	in := detect.Input{Set: &evidence.Set{}, Now: time.Now(), Thresholds: detect.DefaultThresholds()}
	daemons, _ := condorSetting(ctx, "DAEMON_LIST") // without it, the host is taken for an execute node
	daemons = strings.ToUpper(daemons)
	hasSchedd := strings.Contains(daemons, "SCHEDD")
	var err error
	if strings.Contains(daemons, "STARTD") || !hasSchedd {
		in.DaemonLogs, err = readStartdLogs(ctx)
	}
	if err != nil || !hasSchedd {
		return in, err
	}
	holds, err := bounded(ctx, command.New(condor.HoldsCommand...))
	if err != nil && len(in.DaemonLogs) == 0 {
		return in, fmt.Errorf("cannot ask this host's schedd for its held jobs: %w", err)
	}
	// Where both run, the startd's logs are still worth a diagnosis when the schedd is down.
	in.Messages = condor.ParseHolds(holds)
	return in, nil
}

func condorSetting(ctx context.Context, name string) (string, error) {
	value, err := bounded(ctx, command.New("condor_config_val", name))
	if err != nil {
		return "", fmt.Errorf("cannot ask HTCondor; run this on an execute node or an access point, with condor_config_val on PATH: %w", err)
	}
	return value, nil
}

func readStartdLogs(ctx context.Context) (logs []evidence.DaemonLog, err error) {
	host, _ := os.Hostname()
	for _, daemon := range []string{"startd", "master"} {
		path, err := condorSetting(ctx, strings.ToUpper(daemon)+"_LOG")
		if err != nil {
			return nil, err
		}
		rotated, _ := tail(path + ".old")
		text, err := tail(path)
		if err != nil {
			return nil, fmt.Errorf("%w; run this on an execute node, as a user who can read its logs", err)
		}
		logs = append(logs, evidence.DaemonLog{Host: host, Path: path, Daemon: daemon, Lines: strings.Split(rotated+text, "\n")})
	}
	return logs, nil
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
