package run

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// An Entry is one scenario in a run, with one combination of versions, in one turn.
type Entry struct {
	*scenario.Document
	Matrix map[string]string
	// Repeat counts from 1, and is 0 in a run without repeats.
	Repeat int
}

// EntriesOf runs each scenario once.
func EntriesOf(docs ...*scenario.Document) (entries []Entry) {
	for _, doc := range docs {
		entries = append(entries, Entry{Document: doc})
	}
	return entries
}

var unfitForAFolder = regexp.MustCompile(`[^\w.-]+`)

// Folder tells the entry from all others in its run.
func (e Entry) Folder() string {
	name := string(e.Metadata.Name)
	for _, component := range slices.Sorted(maps.Keys(e.Matrix)) {
		name += "_" + component + "-" + unfitForAFolder.ReplaceAllString(e.Matrix[component], "-")
	}
	if e.Repeat > 0 {
		name += "_" + strconv.Itoa(e.Repeat)
	}
	return name
}

// Repeated lists the entries so many times over.
func Repeated(entries []Entry, times int) (all []Entry) {
	if times == 1 {
		return entries
	}
	for turn := range times {
		for _, entry := range entries {
			entry.Repeat = turn + 1
			all = append(all, entry)
		}
	}
	return all
}

// Shard returns the index-th of count shares, from 1. Shares are even in arms, and depend on nothing but the entries.
func Shard(entries []Entry, index, count int) (share []Entry) {
	loads := make([]int, count)
	for _, entry := range entries {
		lightest := slices.Index(loads, slices.Min(loads))
		loads[lightest] += len(entry.Arms)
		if lightest == index-1 {
			share = append(share, entry)
		}
	}
	return share
}

// Check finds every name in the options among the scenarios, and no scenario twice.
func (o Options) Check() (err error) {
	arms, switches, folders := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, id := range append(detect.IDs(), remedy.IDs()...) {
		switches[id] = true
	}
	for _, entry := range o.Entries {
		if folders[entry.Folder()] {
			return fmt.Errorf("%s: a scenario named %q is in this run already; give each its own metadata.name", entry.File, entry.Metadata.Name)
		}
		folders[entry.Folder()] = true
		for _, detector := range entry.Spec.Detectors {
			switches[string(detector.ID)] = true
		}
		for _, arm := range entry.Arms {
			arms[arm.Name] = true
			if arm.Remedy != nil && arm.Remedy.Use == "" {
				switches[arm.Name] = true
			}
		}
	}
	known := func(flag, what string, given []string, valid map[string]bool) {
		for _, name := range given {
			if !valid[name] {
				err = errors.Join(err, fmt.Errorf("%s: %w", flag, suggest.Unknown(what, name, slices.Collect(maps.Keys(valid)))))
			}
		}
	}
	known("--arm", "arm", o.Arms, arms)
	known("--without", "detector or remedy", o.Without, switches)
	return err
}
