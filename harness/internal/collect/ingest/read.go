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
func Read(ctx context.Context, paths []string, stdin io.Reader, options Options) (Snapshot, error) {
	g := newGatherer(options)
	names := slices.Clone(paths)
	for i, path := range paths {
		var err error
		if path == "-" {
			names[i] = stdinName
			err = g.readStream(ctx, source{name: stdinName}, stdin)
		} else {
			err = g.readPath(ctx, path, 0)
		}
		if err != nil {
			return Snapshot{}, err
		}
	}
	if len(g.readFiles) == 0 {
		for _, name := range g.empty {
			g.warn("%s is empty", name)
		}
		if len(g.otherKinds) > 0 {
			g.warn("no detector reads objects of the kind %s", strings.Join(slices.Sorted(maps.Keys(g.otherKinds)), " or "))
		}
		return Snapshot{}, fmt.Errorf("%snothing was recognised in %s; give the output of kubectl, a log of kubelet, the kernel, Slurm, HTCondor or Thorium, "+
			"or GKE's logs or metrics as JSON", strings.Join(append(g.warnings, ""), "\n"), strings.Join(names, ", "))
	}
	return g.snapshot(time.Now()), nil
}

// readPath takes a path that lies so deep in the folder that was given.
func (g *gatherer) readPath(ctx context.Context, path string, depth int) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: there is no such file or folder", path)
	case err != nil:
		return err
	case info.IsDir():
		return g.readFolder(ctx, path, depth)
	case info.Size() > paste.MostBytes:
		return fmt.Errorf("%s: it is larger than %d GiB; give a smaller part of it", path, paste.MostBytes>>30)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return g.readStream(ctx, source{name: path, ownParts: depth}, file)
}

func (g *gatherer) readFolder(ctx context.Context, folder string, depth int) error {
	paths, isRun := savedIn(folder)
	var err error
	if !isRun {
		paths, err = entriesOf(folder)
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = g.readPath(ctx, paths[i], depth+1)
		if errors.Is(err, fs.ErrPermission) {
			g.skip(paths[i], fs.ErrPermission)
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

// A refusedError ends the reading of all the files. Any other error ends only that of its own.
type refusedError struct{ error }

func (g *gatherer) readStream(ctx context.Context, from source, stream io.Reader) error {
	err := g.unpack(ctx, from, stream)
	_, refused := errors.AsType[refusedError](err)
	_, tooMuch := errors.AsType[paste.LimitError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case refused:
		return err
	case tooMuch:
		return refusedError{fmt.Errorf("%s: %w", from.name, err)}
	case err != nil:
		g.skip(from.name, err)
	}
	return nil
}

func (g *gatherer) skip(name string, why error) {
	g.warn("%s was not read to its end: %v", name, why)
	g.unreadFiles = append(g.unreadFiles, name)
}

func (g *gatherer) readText(from source, stream io.Reader) error {
	lines, err := paste.Open(stream)
	if err != nil {
		return err
	}
	f := &file{gatherer: g, name: from.name, lines: lines, pathHost: hostInPath(from.name, from.ownParts)}
	if err := f.scan(); err != nil {
		return refusedError{fmt.Errorf("%s: %w", from.name, err)}
	}
	if f.recognised {
		g.readFiles = append(g.readFiles, from.name)
	} else {
		f.dropStrayErrors()
	}
	if lines.Err() == nil && (f.damaged || !f.recognised && len(f.unread) > 0) {
		g.unreadFiles = append(g.unreadFiles, from.name)
	}
	return lines.Err()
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
