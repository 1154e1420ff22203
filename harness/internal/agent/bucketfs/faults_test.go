//go:build linux

package bucketfs

import (
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

func TestGate(t *testing.T) {
	for name, test := range map[string]struct {
		how   nodeops.FuseBehavior
		wait  time.Duration
		errno syscall.Errno
	}{
		"no fault":                    {},
		"a hang ends with its lease":  {how: nodeops.FuseBehavior{Hang: true}, wait: nodeops.Lease + recheckEvery},
		"a hang of other requests":    {how: nodeops.FuseBehavior{Hang: true, Only: "read"}},
		"a delay":                     {how: nodeops.FuseBehavior{Delay: 2 * time.Second}, wait: 2 * time.Second},
		"an error of these requests ": {how: nodeops.FuseBehavior{Errno: "ENOSPC", Only: "write"}, errno: syscall.ENOSPC},
	} {
		synctest.Test(t, func(t *testing.T) {
			path, start := filepath.Join(t.TempDir(), "1.json"), time.Now()
			if err := (Fault{test.how, start.Add(nodeops.Lease)}).Write(path); err != nil {
				t.Fatal(err)
			}
			if errno := gate(filepath.Dir(path)).pass("write"); errno != test.errno || time.Since(start) != test.wait {
				t.Errorf("%s: got errno %d after %s", name, errno, time.Since(start))
			}
		})
	}
}

func TestFaultsOnOneDaemonAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		start := time.Now()
		for name, how := range map[string]nodeops.FuseBehavior{"1.json": {Delay: time.Second}, "2.json": {Delay: 2 * time.Second, Errno: "EIO"}} {
			if err := (Fault{how, start.Add(nodeops.Lease)}).Write(filepath.Join(folder, name)); err != nil {
				t.Fatal(err)
			}
		}
		if errno := gate(folder).pass("read"); errno != syscall.EIO || time.Since(start) != 3*time.Second {
			t.Errorf("got errno %d after %s", errno, time.Since(start))
		}
	})
}
