// Package saved keeps the few files that make new nodes into a cluster that has been set up before: its keys, its settings and etcd's data.
// They are taken before any arm has run, and the engine keeps nothing.
package saved

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/util/home"
)

const (
	indexFile = "saved.json"
	// The labs that were used last stay.
	mostKept = 8
	// Its certificates are good for a year.
	longestLife = 30 * 24 * time.Hour
)

// A Lab can be started again under the same name and addresses, which are in its certificates.
type Lab struct {
	Name string `json:"name"`
	// Key is the digest of all that decides what such a lab is like.
	Key     string    `json:"key"`
	Created time.Time `json:"created"`
	Subnet  string    `json:"subnet"`
	// Nodes begin with the control plane.
	Nodes []Node `json:"nodes"`
	// Failed is set if it did not come up. No lab with its key is then saved or restored.
	Failed bool `json:"failed,omitempty"`

	dir  string
	used time.Time
}

// Files is the tar archive for a node.
func (l Lab) Files(node string) string { return filepath.Join(l.dir, node+".tar.gz") }

// all lists them in the order of their last use, newest first. One that was not saved to the end has no key.
func all() (labs []Lab, err error) {
	root, err := home.Dir("saved")
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(root)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			continue // another run has removed it
		}
		var l Lab
		dir := filepath.Join(root, entry.Name())
		text, err := os.ReadFile(filepath.Join(dir, indexFile))
		if err != nil || json.Unmarshal(text, &l) != nil || l.Name != entry.Name() || len(l.Nodes) == 0 || time.Since(l.Created) > longestLife {
			l = Lab{}
		}
		l.dir = dir
		l.used = info.ModTime()
		labs = append(labs, l)
	}
	slices.SortFunc(labs, func(a, b Lab) int { return b.used.Compare(a.used) })
	return labs, err
}

// Find returns the labs with this key, and whether such a lab is worth saving.
func Find(key string) (labs []Lab, worthSaving bool, err error) {
	labs, err = all()
	labs = slices.DeleteFunc(labs, func(l Lab) bool { return l.Key != key })
	if err != nil || slices.ContainsFunc(labs, func(l Lab) bool { return l.Failed }) {
		return nil, false, err
	}
	return labs, true, nil
}

// Save has fill write the files of the nodes. The lab can be found only once that has succeeded.
func Save(l Lab, fill func(Lab) error) error {
	root, err := home.Dir("saved")
	if err != nil {
		return err
	}
	l.dir = filepath.Join(root, l.Name)
	l.Created = time.Now()
	if err := os.Mkdir(l.dir, 0o700); err != nil {
		return err
	}
	if err := fill(l); err != nil {
		return errors.Join(err, l.Remove())
	}
	if err := l.writeIndex(); err != nil {
		return err
	}
	labs, err := all()
	for _, old := range labs[min(mostKept, len(labs)):] {
		err = errors.Join(err, old.Remove())
	}
	return err
}

func (l Lab) writeIndex() error {
	text, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(l.dir, indexFile), text, 0o600)
}

// NoteUse keeps it from being the next to go.
func (l Lab) NoteUse() error { return os.Chtimes(l.dir, time.Time{}, time.Now()) }

// NoteFailure spares later runs the wait for a lab that this host cannot restore.
func (l Lab) NoteFailure() error {
	l.Failed = true
	return l.writeIndex()
}

// Remove deletes its files.
func (l Lab) Remove() error { return os.RemoveAll(l.dir) }
