//go:build linux

package inject

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

func TestFindingACgroup(t *testing.T) {
	version2 := &mountinfo.Info{FSType: "cgroup2", Root: "/", Mountpoint: "/sys/fs/cgroup", VFSOptions: "rw"}
	version1 := func(controllers, root string) *mountinfo.Info {
		return &mountinfo.Info{FSType: "cgroup", Root: root, Mountpoint: "/sys/fs/cgroup/" + controllers, VFSOptions: "rw," + controllers}
	}
	for name, test := range map[string]struct {
		memberships string
		mounts      []*mountinfo.Info
		want        cgroup
	}{
		"version 2": {"0::/pods/c:1\n", []*mountinfo.Info{version2}, cgroup{"/sys/fs/cgroup/pods/c:1", true}},
		"both versions": {"3:cpuset:/other\n2:cpu,cpuacct:/pods/c\n0::/other\n",
			[]*mountinfo.Info{version2, version1("cpuset", "/"), version1("cpu,cpuacct", "/")}, cgroup{"/sys/fs/cgroup/cpu,cpuacct/pods/c", false}},
		"no cgroup namespace": {"1:cpu:/docker/node/pods/c\n", []*mountinfo.Info{version1("cpu", "/docker/node")}, cgroup{"/sys/fs/cgroup/cpu/pods/c", false}},
		"outside the node":    {"1:cpu:/docker/node2/pods/c\n", []*mountinfo.Info{version1("cpu", "/docker/node")}, cgroup{}},
		"the process is gone": {"", []*mountinfo.Info{version2}, cgroup{}},
	} {
		got, found := findCgroup(test.memberships, test.mounts, "cpu")
		if got != test.want || found != (test.want != cgroup{}) {
			t.Errorf("%s: got %+v, %t; want %+v", name, got, found, test.want)
		}
	}
}

func TestOnlyASmallMemoryLimitIsUsedUp(t *testing.T) {
	for _, test := range []struct {
		file, text string
		allowed    bool
	}{
		{"memory.max", "67108864\n", true},
		{"memory.max", "max\n", false},
		{"memory.max", "2147487744\n", false},
		{"memory.limit_in_bytes", "67108864\n", true},
		{"memory.limit_in_bytes", "9223372036854771712\n", false},
	} {
		group := cgroup{folder: t.TempDir(), unified: test.file == "memory.max"}
		if err := os.WriteFile(filepath.Join(group.folder, test.file), []byte(test.text), 0o644); err != nil {
			t.Fatal(err)
		}
		limit, err := group.memoryLimit(mostMemory)
		if (err == nil) != test.allowed || test.allowed && limit != 64<<20 {
			t.Errorf("%+v: got %d, %v", test, limit, err)
		}
	}
}

func TestOnlyASmallTmpfsIsFilled(t *testing.T) {
	for name, test := range map[string]struct {
		system  unix.Statfs_t
		allowed bool
	}{
		"a small tmpfs":         {unix.Statfs_t{Type: unix.TMPFS_MAGIC, Bsize: 4096, Blocks: 4096}, true},
		"a large tmpfs":         {unix.Statfs_t{Type: unix.TMPFS_MAGIC, Bsize: 4096, Blocks: 1 << 20}, false},
		"a tmpfs with no limit": {unix.Statfs_t{Type: unix.TMPFS_MAGIC, Bsize: 4096}, false},
		"a small disk":          {unix.Statfs_t{Type: unix.EXT4_SUPER_MAGIC, Bsize: 4096, Blocks: 4096}, false},
		"a container's root":    {unix.Statfs_t{Type: unix.OVERLAYFS_SUPER_MAGIC, Bsize: 4096, Blocks: 4096}, false},
		"a bucket":              {unix.Statfs_t{Type: unix.FUSE_SUPER_MAGIC, Bsize: 4096, Blocks: 4096}, false},
	} {
		if err := checkFillable(test.system, mostMemory); (err == nil) != test.allowed {
			t.Errorf("%s: %v", name, err)
		}
	}
}
