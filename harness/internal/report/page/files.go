package page

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/wedge/wedge/harness/internal/report/scrub"
)

const (
	bytesPerFile = 64 << 10
	bytesInAll   = 8 << 20
)

// A file is one in the run folder. Its text is read only as the page is written, so that none stays in memory.
type file struct {
	Name, Link string
	// Embedded is unset for a file that is only linked to.
	Embedded bool
	folder   fs.FS
	scrubber *scrub.Scrubber
	path     string
	bytes    int64
}

// A shelf hands out the room that a page has for files.
type shelf struct {
	folder   fs.FS
	scrubber *scrub.Scrubber
	room     int64
}

func (s *shelf) take(dir string) []*file { return s.walk(dir, true) }

// takeTop leaves out subfolders, where kind puts hundreds of files.
func (s *shelf) takeTop(dir string) []*file { return s.walk(dir, false) }

func (s *shelf) walk(dir string, deep bool) (files []*file) {
	// An arm that did not run has no folder, and what cannot be read is not listed.
	_ = fs.WalkDir(s.folder, dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		if entry.IsDir() && name != dir && !deep {
			return fs.SkipDir
		}
		if info, unread := entry.Info(); unread == nil && info.Mode().IsRegular() {
			f := &file{Name: strings.TrimPrefix(name, dir+"/"), Link: linkTo(name), folder: s.folder, scrubber: s.scrubber, path: name, bytes: info.Size()}
			// The end of a JSON file is of no use without its start.
			wanted := min(f.bytes, bytesPerFile)
			f.Embedded = wanted <= s.room && (path.Ext(name) != ".json" || !f.Cut())
			if f.Embedded {
				s.room -= wanted
			}
			files = append(files, f)
		}
		return nil
	})
	return files
}

// Size is that of the whole file.
func (f *file) Size() string { return size(f.bytes) }

// Cut tells whether only the file's end is embedded.
func (f *file) Cut() bool { return f.bytes > bytesPerFile }

// Text is the file's end, from the start of a line, without its secrets.
func (f *file) Text() string {
	opened, err := f.folder.Open(f.path)
	if err != nil {
		return "It could not be read: " + err.Error()
	}
	defer opened.Close()
	if seeker, ok := opened.(io.Seeker); ok && f.Cut() {
		_, err = seeker.Seek(f.bytes-bytesPerFile, io.SeekStart)
	}
	var text []byte
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(opened, bytesPerFile))
	}
	if err != nil {
		return "It could not be read: " + err.Error()
	}
	if _, rest, _ := bytes.Cut(text, []byte("\n")); f.Cut() && len(rest) > 0 {
		text = rest
	}
	shown := scrub.File{Name: f.path, Text: text}
	if scrub.IsCredentials(shown) {
		return scrub.Redacted
	}
	text, err = f.scrubber.Clean(shown)
	if err != nil {
		return "It could not be cleaned of secrets, and is left out."
	}
	return string(text)
}
