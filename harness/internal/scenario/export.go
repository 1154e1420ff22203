package scenario

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// MainFile is the scenario's own file in a folder that Export writes.
const MainFile = "scenario.yaml"

// Export writes the scenario into dir with every file that it names, and with its parameters and releases
// pinned, so that the copy means the same anywhere, and under a later Wedge.
func (doc *Document) Export(dir string) error {
	for _, reference := range doc.files.references() {
		if err := doc.files.copy(reference, filepath.Join(dir, exported(reference))); err != nil {
			return err
		}
	}
	e := doc.Edit()
	e.movePaths(exported)
	text, err := e.Marshal()
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, MainFile), text, 0o644)
}

// exported is a path's place in the copy. It changes only the start, so that placeholders in the rest still work.
func exported(path string) string {
	if builtin, ok := strings.CutPrefix(path, builtinPrefix); ok {
		return "./builtin/" + builtin
	}
	rest := filepath.Clean(path)
	ups := 0
	for ; rest == ".." || strings.HasPrefix(rest, "../"); ups++ {
		rest = strings.TrimPrefix(rest[2:], "/")
	}
	switch {
	case filepath.IsAbs(path): // the folder is the sender's business
		return fmt.Sprintf("./outside/%.4x/%s", sha256.Sum256([]byte(filepath.Dir(rest))), filepath.Base(rest))
	case ups > 0 || rest == MainFile:
		return "./" + filepath.Join("outside", strconv.Itoa(ups), rest)
	}
	return path
}

func (f *files) copy(reference, to string) error {
	if f.folders[reference] != nil {
		return writeFolder(to, f.folders[reference])
	}
	from, err := open(f.resolve(reference))
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|info.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Close())
}
