package doctor

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/wedge/wedge/harness/internal/lab/docker"
)

func TestEachLackIsNamedWithAFix(t *testing.T) {
	set := func(path, text string) func(*Host, fstest.MapFS) {
		return func(_ *Host, root fstest.MapFS) { root[path] = &fstest.MapFile{Data: []byte(text)} }
	}
	for _, test := range []struct {
		check  string
		status Status
		damage func(*Host, fstest.MapFS)
	}{
		{"", OK, func(*Host, fstest.MapFS) {}},
		{"engine", Missing, func(h *Host, _ fstest.MapFS) { h.EngineErr = errors.New("no") }},
		{"/dev/fuse", Missing, set("dev/fuse", "a plain file")},
		{"cgroups", Missing, set("sys/fs/cgroup/cgroup.controllers", "cpuset io memory pids\n")},
		{"cgroups", Missing, func(_ *Host, root fstest.MapFS) { delete(root, "sys/fs/cgroup/cgroup.controllers") }},
		{"inotify", Warning, set("proc/sys/fs/inotify/max_user_instances", "128\n")},
		{"memory", Warning, func(h *Host, _ fstest.MapFS) { h.Engine.MemTotal = 6 * gib }},
		{"memory", Missing, func(h *Host, _ fstest.MapFS) { h.Engine.MemTotal = 2 * gib }},
		{"disk", Missing, func(h *Host, _ fstest.MapFS) { h.FreeBytes["/var"] = gib }},
		{"hung tasks", Warning, set("proc/sys/kernel/hung_task_panic", "1\n")},
		{"AppArmor", Warning, set("etc/apparmor.d/fusermount3", "profile")},
		{"", OK, func(_ *Host, root fstest.MapFS) {
			root["etc/apparmor.d/fusermount3"] = &fstest.MapFile{}
			root["etc/apparmor.d/disable/fusermount3"] = &fstest.MapFile{}
		}},
		{"compilers", Missing, func(h *Host, _ fstest.MapFS) { h.GoErr = errors.New("go.mod requires go >= 1.26.8") }},
		{"image builders", Warning, func(h *Host, _ fstest.MapFS) {
			h.Prebuilt = true
			h.LookPath = func(string) (string, error) { return "", fs.ErrNotExist }
		}},
	} {
		root := fstest.MapFS{
			"dev/fuse":                               {Mode: fs.ModeDevice | fs.ModeCharDevice},
			"sys/fs/cgroup/cgroup.controllers":       {Data: []byte("cpuset cpu io memory pids\n")},
			"sys/module/apparmor/parameters/enabled": {Data: []byte("Y\n")},
			"proc/sys/fs/inotify/max_user_instances": {Data: []byte("512\n")},
			"proc/sys/fs/inotify/max_user_watches":   {Data: []byte("524288\n")},
		}
		host := Host{Root: root, Engine: docker.Info{MemTotal: 16 * gib}, FreeBytes: map[string]uint64{"/home": 100 * gib},
			LookPath: func(string) (string, error) { return "", nil }}
		test.damage(&host, root)
		for _, c := range host.Checks() {
			want := OK
			if c.Name == test.check {
				want = test.status
			}
			if c.Status != want || (c.Fix == "") != (want == OK) {
				t.Errorf("with a bad %q: got %+v, want %s", test.check, c, want)
			}
		}
	}
}
