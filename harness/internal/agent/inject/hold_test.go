//go:build linux

package inject

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

func TestAFaultEndsWithItsHeartbeats(t *testing.T) {
	const beats = 20
	for name, test := range map[string]struct {
		closes  bool
		wantEnd time.Duration
	}{
		"Wedge exits or is killed": {true, beats * nodeops.Heartbeat},
		"Wedge goes silent":        {false, beats*nodeops.Heartbeat + nodeops.Lease},
	} {
		synctest.Test(t, func(t *testing.T) {
			reader, writer := io.Pipe()
			defer writer.Close()
			go func() {
				for range beats {
					<-time.After(nodeops.Heartbeat)
					fmt.Fprintln(writer)
				}
				if test.closes {
					writer.Close()
				}
			}()
			start, heldFor := time.Now(), time.Duration(0)
			err := activeFault{release: func() error { heldFor = time.Since(start); return nil }}.holdWhile(t.Context(), reader, nodeops.Lease)
			if heldFor != test.wantEnd || (err == nil) != test.closes {
				t.Errorf("%s: released after %s with %v, want %s", name, heldFor, err, test.wantEnd)
			}
		})
	}
}

func TestNothingHangsOnAHostThatWouldPanic(t *testing.T) {
	sysctl := filepath.Join(t.TempDir(), "hung_task_panic")
	if err := checkHangIsSafe(sysctl); err != nil {
		t.Errorf("with no hung-task detector: %v", err)
	}
	for value, safe := range map[string]bool{"0\n": true, "1\n": false, "3\n": false} {
		if err := os.WriteFile(sysctl, []byte(value), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := checkHangIsSafe(sysctl); (err == nil) != safe {
			t.Errorf("%q: %v", value, err)
		}
	}
}
