// Command prebuild adds to the folder of a release all that Wedge would otherwise need Go or a C compiler for. `make dist` runs it.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	_ "github.com/wedge/wedge/harness/internal/fault" // registers the verbs that the catalogue uses
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: prebuild ARCH DIR")
		os.Exit(2)
	}
	if err := prebuild(context.Background(), os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}

func prebuild(ctx context.Context, arch, dir string) error {
	release, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	sets := []versions.Set{versions.Default()}
	for _, name := range scenario.Catalogue() {
		doc, err := scenario.Load(name)
		if err != nil {
			return err
		}
		if kind := doc.Spec.Lab.Kind; kind != nil {
			sets = append(sets, kind.Versions)
		}
	}
	return images.Prebuild(ctx, release, arch, sets, progress.New(os.Stderr))
}
