// Package buildinfo tells which Wedge this is.
package buildinfo

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// release is set by hack/dist.sh, through -ldflags -X.
var release string

// Info describes the program.
type Info struct {
	Version string `json:"version"`
	// Commit is known only in a program that was built in a checkout.
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Version is the release, the module's version, or "devel".
func Version() string { return Read().Version }

// Read describes the running program.
func Read() Info {
	build, _ := debug.ReadBuildInfo()
	return describe(release, cmp.Or(build, &debug.BuildInfo{}))
}

func describe(release string, build *debug.BuildInfo) Info {
	module := build.Main.Version
	if module == "(devel)" {
		module = ""
	}
	info := Info{Version: cmp.Or(release, module, "devel"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			info.Commit = setting.Value
		}
	}
	return info
}
