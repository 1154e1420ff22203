package kind

import (
	"context"
	"fmt"
	"strings"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/lab"
)

// Snapshot notes the node's files, once in an arm. The note is kept on the node, so that a killed run's changes are undone too.
func (s *Sandbox) Snapshot(ctx context.Context, node lab.Node) error {
	_, err := nodeFiles(ctx, node, "save")
	return err
}

// restore undoes a user's own commands, if any have run on the node. Its files are put back, and a reboot ends all else:
// processes, mounts, firewall rules, routes and the settings of its network. If a file cannot be put back, the lab is replaced.
func (l *Lab) restore(ctx context.Context, node *lab.Container) error {
	saved, err := nodeFiles(ctx, node, "saved")
	if err != nil || saved == "" {
		return err
	}
	// Before the reboot, for the node to boot from good files; and after it, for what a process wrote meanwhile.
	if _, err := nodeFiles(ctx, node, "restore"); err != nil {
		return err
	}
	if err := l.kill(ctx, node); err != nil {
		return err
	}
	if err := l.boot(ctx, node, defaultGPUs); err != nil {
		return err
	}
	changed, err := nodeFiles(ctx, node, "restore")
	if err != nil {
		return err
	}
	if changed != "" {
		l.pool.retire(fmt.Errorf("a step changed files on %s that cannot be put back: %.200s", node.Name(), strings.Join(strings.Fields(changed), " ")))
		return nil
	}
	_, err = nodeFiles(ctx, node, "forget")
	return err
}

func nodeFiles(ctx context.Context, node lab.Node, action string) (string, error) {
	script, err := fixtures.Files.Open("lab/node-files.sh")
	if err != nil {
		return "", err
	}
	defer script.Close()
	cmd := node.Exec("bash", "-s", action)
	cmd.Stdin = script
	return cmd.Run(ctx)
}
