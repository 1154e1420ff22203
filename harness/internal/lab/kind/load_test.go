package kind

import "testing"

func TestImagesAreUnpackedForTheNodesSnapshotter(t *testing.T) {
	for config, want := range map[string]string{
		"version = 2\n": "overlayfs",
		"[proxy_plugins.\"fuse-overlayfs\"]\n  type = \"snapshot\"\n[cri]\n  snapshotter = \"native\"\n": "native",
		"# snapshotter = \"native\"\n    snapshotter = 'fuse-overlayfs'\n":                               "fuse-overlayfs",
	} {
		if got := snapshotterIn(config); got != want {
			t.Errorf("got %s, want %s, from:\n%s", got, want, config)
		}
	}
}
