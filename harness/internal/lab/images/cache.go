package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/home"
)

const lockRetry = 250 * time.Millisecond

// digest is a short hash of a build's inputs.
func digest(inputs ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(inputs, "\x00"))))[:12]
}

// contents lists the names and texts of embedded files, for digest. Tests are no input.
func contents(files fs.FS, root string) string {
	var all strings.Builder
	_ = fs.WalkDir(files, root, func(path string, entry fs.DirEntry, _ error) error { // embedded files cannot fail
		if !entry.IsDir() && !strings.HasSuffix(path, "_test.go") {
			text, _ := fs.ReadFile(files, path)
			fmt.Fprintf(&all, "%s\x00%s\x00", path, text)
		}
		return nil
	})
	return all.String()
}

// locked keeps two runs from doing the same work at once. A killed run's lock goes with it.
func (s *Store) locked(ctx context.Context, name string, work func() error) (err error) {
	turn := s.turn(name)
	if err := turn.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer turn.Release(1)
	lock := flock.New(filepath.Join(s.dir, digest(name)+".lock"))
	if got, _ := lock.TryLock(); !got {
		if err := s.log.Do("waiting for another run that is making "+name, func() error {
			_, err := lock.TryLockContext(ctx, lockRetry)
			return err
		}); err != nil {
			return err
		}
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	return work()
}

// turn keeps this run's own builds apart, so that none is taken for another run.
func (s *Store) turn(name string) *semaphore.Weighted {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns == nil {
		s.turns = map[string]*semaphore.Weighted{}
	}
	if s.turns[name] == nil {
		s.turns[name] = semaphore.NewWeighted(1)
	}
	return s.turns[name]
}

// cached returns a folder that fill has filled: now, earlier, or when the release was made. It appears whole or not at all.
func (s *Store) cached(ctx context.Context, name string, fill func(dir string) error) (string, error) {
	dir, found := s.findPrebuilt(name)
	if found {
		s.noteFolder(dir)
		return dir, nil
	}
	dir = filepath.Join(s.dir, name)
	s.noteFolder(dir)
	return dir, s.locked(ctx, name, func() error {
		if _, err := os.Stat(dir); err == nil {
			return nil
		}
		return s.inScratch(name, func(draft string) error {
			if err := fill(draft); err != nil {
				return err
			}
			return os.Rename(draft, dir)
		})
	})
}

// inScratch lends an empty folder. The caller holds the lock of that name, so
// anything found there was left by a killed run.
func (s *Store) inScratch(name string, work func(dir string) error) (err error) {
	dir := filepath.Join(s.dir, digest(name)+".scratch")
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	return work(dir)
}

// A build's container has this name, and the digest that names the build's lock.
const buildPrefix = "wedge-build-"

// RemoveAbandonedBuilds removes the container of each build that was begun from this cache, and that no run is at.
func RemoveAbandonedBuilds(ctx context.Context) error {
	dir, err := home.Dir("cache")
	if err != nil {
		return err
	}
	containers, err := docker.List(ctx, "ps", "--all", "--format", "{{.Names}}", "--filter", "name=^"+buildPrefix)
	for _, container := range containers {
		lock := flock.New(filepath.Join(dir, strings.TrimPrefix(container, buildPrefix)+".lock"), flock.SetFlag(os.O_RDONLY))
		if got, _ := lock.TryLock(); got {
			err = errors.Join(err, docker.Command("rm", "--force", "--volumes", container).Do(ctx), lock.Unlock())
		}
	}
	return err
}
