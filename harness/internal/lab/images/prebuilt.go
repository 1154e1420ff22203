package images

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

// prebuiltFolder lies beside the program in a release archive. It has folders of the cache, which are named by their
// inputs, so those of another release or architecture are never used.
const prebuiltFolder = "prebuilt"

// besideProgram returns "" if the program cannot tell where it is.
func besideProgram() string {
	program, err := os.Executable()
	if err != nil {
		return ""
	}
	program, err = filepath.EvalSymlinks(program)
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(program), prebuiltFolder)
}

// findPrebuilt returns the release's own copy of a cached folder.
func (s *Store) findPrebuilt(name string) (dir string, found bool) {
	if s.prebuilt == "" {
		return "", false
	}
	dir = filepath.Join(s.prebuilt, name)
	_, err := os.Stat(dir)
	return dir, err == nil
}

// HasPrebuiltAgent tells whether labs can start with no compiler.
func (s *Store) HasPrebuiltAgent() bool {
	_, found := s.findPrebuilt(s.agentFolder("agent", true))
	return found
}

// Prebuild gives the folder of a release all that Wedge would otherwise compile, and the manifests of these versions.
// For another architecture than this host's, $CC must name a cross-compiler.
func Prebuild(ctx context.Context, release, arch string, sets []versions.Set, log *progress.Log) error {
	s := &Store{dir: filepath.Join(release, prebuiltFolder), arch: arch, log: log}
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	for _, withGPUs := range []bool{true, false} {
		if _, err := s.Agent(ctx, withGPUs); err != nil {
			return err
		}
		if _, err := s.NodeAgent(ctx, withGPUs); err != nil {
			return err
		}
	}
	if _, err := s.Unpacker(ctx); err != nil {
		return err
	}
	for _, set := range sets {
		if _, err := s.Manifests(ctx, set); err != nil {
			return err
		}
	}
	locks, err := filepath.Glob(filepath.Join(s.dir, "*.lock"))
	for _, lock := range locks {
		err = errors.Join(err, os.Remove(lock))
	}
	return err
}
