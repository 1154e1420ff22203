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
		how   nodeops.Misbehaviour
		wait  time.Duration
		errno syscall.Errno
	}{
		"no orders":                   {},
		"a hang ends with its lease":  {how: nodeops.Misbehaviour{Hang: true}, wait: nodeops.Lease + recheckEvery},
		"a hang of other requests":    {how: nodeops.Misbehaviour{Hang: true, Only: "read"}},
		"a delay":                     {how: nodeops.Misbehaviour{Delay: 2 * time.Second}, wait: 2 * time.Second},
		"an error of these requests ": {how: nodeops.Misbehaviour{Errno: "ENOSPC", Only: "write"}, errno: syscall.ENOSPC},
	} {
		synctest.Test(t, func(t *testing.T) {
			path, start := filepath.Join(t.TempDir(), "orders"), time.Now()
			if err := (Orders{test.how, start.Add(nodeops.Lease)}).Write(path); err != nil {
				t.Fatal(err)
			}
			if errno := gate(path).pass("write"); errno != test.errno || time.Since(start) != test.wait {
				t.Errorf("%s: got errno %d after %s", name, errno, time.Since(start))
			}
		})
	}
}
