package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/run"
)

type member struct {
	tar.Header
	text string
}

func plain(name, text string) member {
	return member{tar.Header{Name: name, Size: int64(len(text))}, text}
}

func archiveOf(t *testing.T, members ...member) []byte {
	t.Helper()
	var text bytes.Buffer
	zipped := gzip.NewWriter(&text)
	archive := tar.NewWriter(zipped)
	for _, m := range members {
		must(t, archive.WriteHeader(&m.Header))
		_, err := archive.Write([]byte(m.text))
		must(t, err)
	}
	_ = archive.Close() // a header may promise more than follows
	must(t, zipped.Close())
	return text.Bytes()
}

func TestOpenRefuses(t *testing.T) {
	whole, err := os.ReadFile(packAndOpen(t, Options{Dir: recordRun(t, "seen", run.EntriesOf(load(t, teamFiles))...)}).archive)
	must(t, err)
	flipped := bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	manifest, listing := plain("b/bundle.json", `{"formatVersion":1}`), plain("b/bundle.json", `{"formatVersion":1,"files":{"x":"00"}}`)
	outer := t.TempDir()
	for name, test := range map[string]struct {
		archive []byte
		want    string
	}{
		"empty":          {nil, "damaged"},
		"text":           {[]byte("<html>Sign in</html>"), "damaged"},
		"cut in half":    {whole[:len(whole)/2], "damaged"},
		"cut at its end": {whole[:len(whole)-4], "damaged"},
		"one bit off":    {flipped, "damaged"},
		"another tar":    {archiveOf(t, plain("b/x", "")), "no bundle.json"},
		"file added":     {archiveOf(t, manifest, plain("b/x", "")), `"x" is missing, changed or added`},
		"file changed":   {archiveOf(t, listing, plain("b/x", "")), `"x" is missing, changed or added`},
		"file missing":   {archiveOf(t, listing), `"x" is missing, changed or added`},
		"file twice":     {archiveOf(t, manifest, manifest), "damaged"},
		"newer":          {archiveOf(t, plain("b/bundle.json", `{"files":[1],"formatVersion":2}`)), "get a newer Wedge"},
		"newer, by date": {archiveOf(t, plain("b/bundle.json", `{"created":5,"formatVersion":2}`)), "get a newer Wedge"},
		"parent":         {archiveOf(t, plain("b/../../x", "")), "leaves the bundle's folder"},
		"absolute":       {archiveOf(t, plain(filepath.Join(outer, "x"), "")), "leaves the bundle's folder"},
		"link":           {archiveOf(t, member{Header: tar.Header{Name: "b/l", Typeflag: tar.TypeSymlink, Linkname: outer}}, plain("b/l/x", "")), "is a link"},
		"hard link":      {archiveOf(t, member{Header: tar.Header{Name: "b/l", Typeflag: tar.TypeLink, Linkname: "../x"}}), "is a link"},
		"huge":           {archiveOf(t, member{Header: tar.Header{Name: "b/x", Size: mostBytes + 1}}), "more than 2 GiB"},
	} {
		path := filepath.Join(t.TempDir(), "b.tar.gz")
		must(t, os.WriteFile(path, test.archive, 0o644))
		if _, err := Open(path, filepath.Join(outer, "into", name)); err == nil || !strings.Contains(err.Error(), test.want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
	for _, pattern := range []string{"x", "into/x"} {
		if _, err := os.Lstat(filepath.Join(outer, pattern)); err == nil {
			t.Errorf("%s was written outside the folder", pattern)
		}
	}
}
