//go:build linux

package inject

import (
	"slices"
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

func TestWhenPacketsGoOn(t *testing.T) {
	const dropped = -1
	for name, test := range map[string]struct {
		delay nodeops.Delay
		// The times are in milliseconds. Each packet has 1000 bytes.
		arrive, want []int64
	}{
		"delays do not add up":            {nodeops.Delay{By: time.Second}, []int64{0, 0, 10}, []int64{1000, 1000, 1010}},
		"a slow link takes one at a time": {nodeops.Delay{BitsPerSecond: 80_000}, []int64{0, 0, 150}, []int64{100, 200, 300}},
		"an idle link saves nothing up":   {nodeops.Delay{BitsPerSecond: 80_000}, []int64{0, 5000, 5000}, []int64{100, 5100, 5200}},
		"a full buffer drops":             {nodeops.Delay{BitsPerSecond: 20_000}, []int64{0, 0, 0, 400}, []int64{400, 800, dropped, 1200}},
	} {
		link := link{Delay: test.delay}
		var got []int64
		for _, arrival := range test.arrive {
			due, admitted := link.admit(time.UnixMilli(arrival), 1000)
			if admitted {
				got = append(got, due.UnixMilli())
			} else {
				got = append(got, dropped)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
