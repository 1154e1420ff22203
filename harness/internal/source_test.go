// The tests of this package hold the whole project's source to its rules.
package internal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// A sourceFile is one Go file, whatever its build constraints.
type sourceFile struct {
	// path is from the repository's root.
	path      string
	syntax    *ast.File
	positions *token.FileSet
}

func parseSource(t *testing.T, name string, text []byte) sourceFile {
	t.Helper()
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return sourceFile{path: name, syntax: syntax, positions: positions}
}

// projectSource leaves out what the go command does: testdata and hidden folders.
func projectSource(t *testing.T) []sourceFile {
	t.Helper()
	root := os.DirFS("../..")
	var files []sourceFile
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		// Runs write their folders in reports/out and wedge-out.
		ignored := entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".") || name == "reports/out" || entry.Name() == "wedge-out"
		if entry.IsDir() && ignored {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" {
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if err == nil {
			files = append(files, parseSource(t, name, text))
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d Go files: %v", len(files), err)
	}
	return files
}
