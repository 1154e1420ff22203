package bisect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wedge/wedge/harness/internal/util/command"
)

// Commits is a component's history in a git checkout, which is only ever read.
type Commits struct {
	Checkout string
	// Scratch is a folder for the source of one commit at a time.
	Scratch string
}

func (c Commits) git(ctx context.Context, args ...string) (string, error) {
	return command.New(append([]string{"git", "-C", c.Checkout}, args...)...).Run(ctx)
}

// Between follows first parents, so a merged branch is one step.
func (c Commits) Between(ctx context.Context, good, bad string) (Range, error) {
	older, goodErr := c.commit(ctx, good)
	newer, badErr := c.commit(ctx, bad)
	if err := errors.Join(goodErr, badErr); err != nil {
		return Range{}, err
	}
	if older == newer {
		return Range{}, errSameEnds
	}
	base, err := c.git(ctx, "merge-base", older.ID, newer.ID)
	if err != nil {
		return Range{}, fmt.Errorf("%s and %s have no history in common; if the clone is shallow, run `git fetch --unshallow`: %w", good, bad, err)
	}
	r := Range{Fixed: base == newer.ID}
	if r.Fixed {
		older, newer = newer, older
	}
	if base != older.ID {
		return Range{}, fmt.Errorf("neither of %s and %s descends from the other; put their common ancestor %.12s in the place of one", good, bad, base)
	}
	later, err := c.list(ctx, "--reverse", "--first-parent", "--ancestry-path", older.ID+".."+newer.ID)
	r.Candidates = append([]Candidate{older}, later...)
	return r, err
}

func (c Commits) commit(ctx context.Context, revision string) (Candidate, error) {
	hash, err := c.git(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return Candidate{}, fmt.Errorf("%s has no commit %q; name a hash, a tag or a branch: %w", c.Checkout, revision, err)
	}
	found, err := c.list(ctx, "--max-count=1", hash)
	if err != nil || len(found) == 0 {
		return Candidate{}, errors.Join(fmt.Errorf("%q does not name one commit", revision), err)
	}
	return found[0], nil
}

func (c Commits) list(ctx context.Context, args ...string) (commits []Candidate, err error) {
	output, err := c.git(ctx, append([]string{"rev-list", "--no-commit-header", "--format=%H %h %s"}, args...)...)
	for line := range strings.Lines(output) {
		hash, title, _ := strings.Cut(strings.TrimSpace(line), " ")
		commits = append(commits, Candidate{ID: hash, Title: title})
	}
	return commits, err
}

// Fetch unpacks each commit in the same place, so that Go's build cache serves the packages that have not changed.
func (c Commits) Fetch(ctx context.Context, candidate Candidate) (string, error) {
	source := filepath.Join(c.Scratch, "source")
	archive := filepath.Join(c.Scratch, "source.tar")
	if err := errors.Join(os.RemoveAll(source), os.Mkdir(source, 0o755)); err != nil {
		return "", err
	}
	if _, err := c.git(ctx, "archive", "--output", archive, candidate.ID); err != nil {
		return "", err
	}
	return source, command.New("tar", "--extract", "--file", archive, "--directory", source).Do(ctx)
}
