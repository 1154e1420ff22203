package scenario

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// A FileReference may name a file from the scenario's folder, and so must change when the scenario moves.
type FileReference interface {
	// FilePath returns the field that holds the path in an Editable, or nil if this value names no file.
	FilePath() *string
}

func (v *TextFile) FilePath() *string     { return &v.Path }
func (v *KindConfig) FilePath() *string   { return &v.Path }
func (v *ManifestFile) FilePath() *string { return &v.Path }
func (v *Folder) FilePath() *string       { return (*string)(v) }
func (a *Apply) FilePath() *string        { return &a.File }

func (v *Word) FilePath() *string {
	if !namesAFile(v.Text) {
		return nil
	}
	return &v.Text
}

// MakePathsAbsolute lets the scenario be saved in any folder of this machine.
func (e *Editable) MakePathsAbsolute() error {
	dir, err := filepath.Abs(e.from.files.dir)
	if err != nil {
		return err
	}
	e.movePaths(func(path string) string {
		switch {
		case strings.HasPrefix(path, builtinPrefix) || filepath.IsAbs(path):
			return path
		case namesAFile(path):
			return absoluteFile + strings.TrimPrefix(filepath.Join(dir, path), "/")
		}
		return filepath.Join(dir, path)
	})
	return nil
}

// movePaths gives each path another start, in the parameter that holds it if there is one.
func (e *Editable) movePaths(move func(path string) string) {
	for reference := range All[FileReference](&e.Scenario) {
		path := reference.FilePath()
		if path != nil && *path != "" && !givenByParam(*path) {
			*path = move(*path)
		}
	}
	references := e.from.files.references()
	walk("", reflect.ValueOf(&e.Scenario).Elem(), func(key string, value reflect.Value) bool {
		if params, isParams := value.Interface().(Params); isParams && key == "params" {
			moveParams(params, references, move)
		}
		return true
	})
}

func moveParams(params Params, references []string, move func(path string) string) {
	for name, param := range params {
		isFolder := slices.ContainsFunc(references, func(reference string) bool { return strings.HasPrefix(reference, param.Text+"/") })
		if slices.Contains(references, param.Text) {
			param.Text = move(param.Text)
		} else if isFolder && param.Text != "" {
			param.Text = strings.TrimSuffix(move(param.Text+"/file"), "/file") // a folder goes where its files do
		}
		params[name] = param
	}
}

// givenByParam tells whether a parameter has the path, or its folder.
func givenByParam(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return first != "" && placeholder.FindString(first) == first
}
