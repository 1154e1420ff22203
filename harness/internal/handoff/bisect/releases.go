package bisect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// ErrNoList is no fault of the user's.
var ErrNoList = errors.New("the releases cannot be listed")

var errSameEnds = errors.New("--good and --bad are the same; name two")

// Releases is a component's history as its releases.
type Releases struct{ Component versions.Component }

// Between asks the Go module proxy for the releases.
func (r Releases) Between(ctx context.Context, good, bad string) (Range, error) {
	for _, end := range []string{good, bad} {
		if !semver.IsValid(end) || semver.Canonical(end) != end {
			return Range{}, fmt.Errorf("%q is not a release of %s; write it in full, like v1.2.3, or for commits add --set %s=FOLDER", end, r.Component.Title, r.Component.Name)
		}
	}
	if good == bad {
		return Range{}, errSameEnds
	}
	list := command.New("go", "list", "-m", "-versions", r.Component.Module)
	list.Dir = os.TempDir()
	list.Env = []string{"GOWORK=off"}
	output, err := list.Run(ctx)
	if err != nil {
		return Range{}, fmt.Errorf("%w: %w", ErrNoList, err)
	}
	return releasesBetween(strings.Fields(output), good, bad), nil
}

// releasesBetween leaves out pre-releases, unless one is an end.
func releasesBetween(listed []string, good, bad string) Range {
	ends := []string{good, bad}
	semver.Sort(ends)
	between := slices.DeleteFunc(withGapsFilled(slices.Concat(listed, ends)), func(release string) bool {
		return semver.Compare(release, ends[0]) <= 0 || semver.Compare(release, ends[1]) >= 0
	})
	releases := slices.Concat(ends, between)
	semver.Sort(releases)
	r := Range{Fixed: ends[0] == bad}
	for _, release := range releases {
		r.Candidates = append(r.Candidates, Candidate{ID: release, Title: release})
	}
	return r
}

// releaseNumbers leaves out numbers that no real release has, which would make for an endless list.
var releaseNumbers = regexp.MustCompile(`^(v\d+)\.(\d{1,3})\.(\d{1,3})$`)

// withGapsFilled returns the releases with those that their numbers imply, since a proxy may list only what it has cached.
// If v0.19.2 exists, so do v0.19.1, v0.19.0, v0.18.0 and so on.
func withGapsFilled(listed []string) []string {
	all := map[string]bool{}
	for _, release := range listed {
		parts := releaseNumbers.FindStringSubmatch(release)
		if parts == nil {
			continue
		}
		major := parts[1]
		minor, _ := strconv.Atoi(parts[2]) // digits
		patch, _ := strconv.Atoi(parts[3])
		for earlier := range minor {
			all[fmt.Sprintf("%s.%d.0", major, earlier)] = true
		}
		for upTo := range patch + 1 {
			all[fmt.Sprintf("%s.%d.%d", major, minor, upTo)] = true
		}
	}
	return slices.Collect(maps.Keys(all))
}

// Fetch leaves a release to the lab.
func (Releases) Fetch(_ context.Context, candidate Candidate) (string, error) {
	return candidate.ID, nil
}
