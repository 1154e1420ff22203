package recipe

import (
	"regexp"
	"slices"
	"strings"
)

var (
	kindInCondition = regexp.MustCompile(`objects\((?:\s*["'][^"']*["']\s*,)?\s*["'](\w+)["']\s*\)`)
	// The last name of a path is a function's if a bracket follows.
	pathInCondition = regexp.MustCompile(`\.\??(?:status|spec|data)(?:\.\??\w+\(?)+`)
	functionCall    = regexp.MustCompile(`\.\w+\(.*`)
)

// A Field is a value of an object that the symptom reads with objects().
type Field struct{ Kind, Name, Path, Value string }

// A reading is the fields that the symptom reads of one kind.
type reading struct {
	kind  string
	paths []string
}

// readings goes by the condition's text. Of its paths, a kind gets those that some recorded object has.
func readings(conditions []string, state *State) (all []reading) {
	text := strings.Join(conditions, "\n")
	for _, match := range kindInCondition.FindAllStringSubmatch(text, -1) {
		r := reading{kind: match[1]}
		for _, written := range pathInCondition.FindAllString(text, -1) {
			path := functionCall.ReplaceAllString(strings.ReplaceAll(written, "?", ""), "")
			if !slices.Contains(r.paths, path) && anyHas(state, r.kind, path) {
				r.paths = append(r.paths, path)
			}
		}
		if !slices.ContainsFunc(all, func(known reading) bool { return known.kind == r.kind }) {
			all = append(all, r)
		}
	}
	return all
}

func anyHas(state *State, kind, path string) bool {
	for _, object := range state.Objects(kind) {
		if cells(object, []string{path})[0] != noValue {
			return true
		}
	}
	return false
}

func (r reading) table() table {
	columns := []string{strings.ToUpper(r.kind) + ":.metadata.name"}
	for _, path := range r.paths {
		columns = append(columns, strings.ToUpper(path[strings.LastIndex(path, ".")+1:])+":"+path)
	}
	return tableWith(r.kind, strings.ToLower(r.kind), columns)
}

// FieldsIn gives the values that the symptom reads with objects(), as they are in a state.
func (r *Recipe) FieldsIn(state *State) (fields []Field) {
	for _, read := range r.readings {
		for _, object := range state.Objects(read.kind) {
			row := cells(object, append([]string{".metadata.name"}, read.paths...))
			for i, path := range read.paths {
				fields = append(fields, Field{Kind: read.kind, Name: row[0], Path: path[1:], Value: row[i+1]})
			}
		}
	}
	return fields
}

// Kinds lists those that the symptom reads with objects().
func (r *Recipe) Kinds() (kinds []string) {
	for _, read := range r.readings {
		kinds = append(kinds, read.kind)
	}
	return kinds
}
