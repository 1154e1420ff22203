package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// combinations reads --matrix COMPONENT=A,B. With none, there is one combination, which is empty.
func combinations(axes []string) ([]map[string]string, error) {
	all := []map[string]string{nil}
	components := versions.Names()
	for _, axis := range axes {
		component, list, _ := strings.Cut(axis, "=")
		values := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
		switch {
		case len(values) == 0:
			return nil, fmt.Errorf("--matrix %s: write it like kueue=v0.19.0,v0.19.1", axis)
		case !slices.Contains(components, component):
			return nil, fmt.Errorf("--matrix: %w", suggest.Unknown("component", component, components))
		case all[0][component] != "" || len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values):
			return nil, fmt.Errorf("--matrix %s: name each component, and each of its versions, once", axis)
		}
		var wider []map[string]string
		for _, combination := range all {
			for _, value := range values {
				next := map[string]string{component: value}
				maps.Copy(next, combination)
				wider = append(wider, next)
			}
		}
		all = wider
	}
	return all, nil
}

// entries loads each scenario once for each combination. One whose lab has none of those components runs once.
func (f *labFlags) entries(names, axes []string) (entries []run.Entry, err error) {
	matrix, err := combinations(axes)
	if err != nil {
		return nil, err
	}
	for _, setting := range f.set {
		if name, _, _ := strings.Cut(setting, "="); matrix[0][name] != "" {
			return nil, fmt.Errorf("--set %s: --matrix gives %s too; keep one of them", setting, name)
		}
	}
	// A scenario that lacks a component would run alike with each of its versions.
	type column struct {
		scenario int
		versions string
	}
	taken := map[column]bool{}
	for _, combination := range matrix {
		docs, err := f.load(names)
		if err != nil {
			return nil, err
		}
		for i, doc := range docs {
			own := onlyOf(combination, doc.Versioned())
			key := column{i, fmt.Sprint(own)}
			if taken[key] {
				continue
			}
			taken[key] = true
			if err := doc.Set(own); err != nil {
				return nil, errors.New(strings.Replace(err.Error(), "--set", "--matrix", 1))
			}
			entries = append(entries, run.Entry{Document: doc, Matrix: own})
		}
	}
	if len(axes) > 0 && !slices.ContainsFunc(entries, func(e run.Entry) bool { return e.Matrix != nil }) {
		return nil, errors.New("--matrix is for kind labs that have those components; give a Slurm or HTCondor lab another `image` instead")
	}
	return entries, nil
}

// onlyOf returns the part of a combination that has these names, or nil if there is none.
func onlyOf(combination map[string]string, names []string) map[string]string {
	part := maps.Clone(combination)
	maps.DeleteFunc(part, func(name, _ string) bool { return !slices.Contains(names, name) })
	if len(part) == 0 {
		return nil
	}
	return part
}

func shardOf(entries []run.Entry, shard string) ([]run.Entry, error) {
	if shard == "" {
		return entries, nil
	}
	before, after, _ := strings.Cut(shard, "/")
	index, _ := strconv.Atoi(before)
	count, _ := strconv.Atoi(after)
	if index < 1 || index > count || count > len(entries) {
		return nil, fmt.Errorf("--shard %s: write I/N, with I from 1 to N, and N at most %d, the number of scenarios to run", shard, len(entries))
	}
	return run.Shard(entries, index, count), nil
}
