package kind

import (
	"context"
	"errors"
	"os"
	"regexp"

	"github.com/wedge/wedge/harness/internal/lab/docker"
)

var snapshotterSetting = regexp.MustCompile(`(?m)^\s*snapshotter\s*=\s*["']([\w-]+)["']`)

// snapshotterIn reads containerd's configuration. kind's entrypoint chooses native on ZFS, and fuse-overlayfs on some rootless hosts.
func snapshotterIn(config string) string {
	setting := snapshotterSetting.FindStringSubmatch(config)
	if setting == nil {
		return "overlayfs"
	}
	return setting[1]
}

// load imports images into a node, and unpacks them now, so that no scenario's first pod waits for that.
func (l *Lab) load(ctx context.Context, node string, archives []string) error {
	config, err := docker.Exec(node, "cat", "/etc/containerd/config.toml").Run(ctx)
	if err != nil {
		return err
	}
	for _, path := range archives {
		archive, err := os.Open(path)
		if err != nil {
			return err
		}
		// Without --local, containerd 2 unpacks only to overlayfs.
		cmd := docker.Exec(node, "ctr", "--namespace", "k8s.io", "images", "import", "--local", "--snapshotter", snapshotterIn(config), "-")
		cmd.Stdin = archive
		err = errors.Join(cmd.Do(ctx), archive.Close())
		if err != nil && ctx.Err() == nil {
			// A damaged archive would otherwise fail every later run as well.
			err = errors.Join(err, l.store.DiscardArchive(ctx, path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
