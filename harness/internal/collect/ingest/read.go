// Package ingest makes evidence of what people paste and save: it finds each format from the content,
// and joins what several files say of one object. It draws no conclusions; the detectors do.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

// Options are the user's.
type Options struct {
	// At is the time of the incident. It stands for now, and what is logged over 30 minutes from it is left out.
	// Logs that state no zone are read in its zone.
	At time.Time
}

const (
	window    = 30 * time.Minute
	stdinName = "stdin"
)

// Read takes files, folders, and - for stdin. An error means bad input.
func Read(ctx context.Context, paths []string, stdin io.Reader, options Options) (Picture, error) {
	g := newGatherer(options)
	names := slices.Clone(paths)
	for i, path := range paths {
		var err error
		if path == "-" {
			names[i] = stdinName
			err = g.readStream(ctx, stdinName, stdin)
		} else {
			err = g.readPath(ctx, path)
		}
		if err != nil {
			return Picture{}, err
		}
	}
	if !g.recognised && len(g.saved) == 0 {
		for _, name := range g.empty {
			g.warn("%s is empty", name)
		}
		if len(g.otherKinds) > 0 {
			g.warn("no detector reads objects of the kind %s", strings.Join(slices.Sorted(maps.Keys(g.otherKinds)), " or "))
		}
		return Picture{}, fmt.Errorf("%snothing was recognised in %s; give the output of kubectl, a log of kubelet, the kernel, Slurm, HTCondor or Thorium, "+
			"or GKE's logs or metrics as JSON", strings.Join(append(g.warnings, ""), "\n"), strings.Join(names, ", "))
	}
	return g.picture(time.Now()), nil
}

func (g *gatherer) readPath(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: there is no such file or folder", path)
	case err != nil:
		return err
	case info.IsDir():
		return g.readFolder(ctx, path)
	case info.Size() > paste.MostBytes:
		return fmt.Errorf("%s: it is larger than %d GiB; give a smaller part of it", path, paste.MostBytes>>30)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return g.readStream(ctx, path, file)
}

func (g *gatherer) readFolder(ctx context.Context, folder string) error {
	paths, isRun := savedIn(folder)
	var err error
	if !isRun {
		paths, err = entriesOf(folder)
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = g.readPath(ctx, paths[i])
		if errors.Is(err, fs.ErrPermission) {
			g.warn("%v", err)
			err = nil
		}
	}
	return err
}

// entriesOf leaves out what is hidden, what could block, and links to folders, which could loop.
func entriesOf(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); !strings.HasPrefix(entry.Name(), ".") && (entry.IsDir() || isFile(path)) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (g *gatherer) readStream(ctx context.Context, name string, stream io.Reader) error {
	lines, err := paste.Open(interruptible{ctx, stream})
	if err == nil {
		f := &file{gatherer: g, name: name, lines: lines}
		if err = f.scan(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		err = lines.Err()
	}
	if _, tooMuch := errors.AsType[paste.LimitError](err); tooMuch {
		return fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		g.warn("%s was not read to its end: %v", name, err)
	}
	return ctx.Err()
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(into []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(into)
}
