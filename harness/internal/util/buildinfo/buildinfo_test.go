package buildinfo

import (
	"runtime/debug"
	"testing"
)

func TestAReleaseOutranksTheModulesVersion(t *testing.T) {
	for _, test := range []struct{ release, module, want string }{
		{"v2.0.0", "v1.0.0", "v2.0.0"},
		{"", "v1.0.0", "v1.0.0"},
		{"", "(devel)", "devel"},
		{"", "", "devel"},
	} {
		build := &debug.BuildInfo{Main: debug.Module{Version: test.module}, Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}}}
		if got := describe(test.release, build); got.Version != test.want || got.Commit != "abc" {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}
