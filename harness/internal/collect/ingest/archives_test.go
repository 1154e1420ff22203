package ingest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

const offTheBusLine = "[812204.201554] NVRM: Xid (PCI:0000:9a:00): 79, pid=0, GPU has fallen off the bus.\n"

type member struct{ name, content string }

func tarOf(t *testing.T, members ...member) string {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, m := range members {
		headerErr := archive.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.content))})
		_, err := io.WriteString(archive, m.content)
		if err := errors.Join(headerErr, err); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func zipOf(t *testing.T, members ...member) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, m := range members {
		file, err := archive.Create(m.name)
		if err == nil {
			_, err = io.WriteString(file, m.content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestAnArchiveIsReadLikeAFolder(t *testing.T) {
	logs := []member{{"bundle/alpha/dmesg", offTheBusLine}, {"bundle/beta/var/log/kern.log.1.gz", gzipped(offTheBusLine, nil)}, {"bundle/._alpha", "\x00\x05\x16\x07\x00\x00"}}
	want := []string{"gpu-unhealthy fallen-off-bus confirmed gpu/alpha/0000:9a:00", "gpu-unhealthy fallen-off-bus confirmed gpu/beta/0000:9a:00"}
	for name, content := range map[string]string{
		"a.tar":      tarOf(t, logs...),
		"a.tgz":      gzipped(tarOf(t, logs...), nil),
		"a.zip":      zipOf(t, logs...),
		"nested.zip": zipOf(t, member{"inner.tar.gz", gzipped(tarOf(t, logs...), nil)}),
		"nested.tar": tarOf(t, member{"inner.zip", zipOf(t, logs...)}),
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		for _, given := range []string{path, filepath.Dir(path), "-"} {
			snapshot, err := Read(t.Context(), []string{given}, strings.NewReader(content), Options{})
			if got := brief(snapshot.Findings()); err != nil || !slices.Equal(got, want) || len(snapshot.Read.Sources) != 2 || len(snapshot.Warnings) > 0 {
				t.Errorf("%s as %s: %v, found %q, read %+v, warnings %q", name, given, err, got, snapshot.Read, snapshot.Warnings)
			}
		}
	}
}

func TestWhatAnArchiveLosesIsNamed(t *testing.T) {
	healthy := member{"dmesg", sampleText(t, "healthy-nic-xid.log")}
	whole := tarOf(t, healthy, member{"second", strings.Repeat("[1.0] ok\n", 1000)})
	for want, content := range map[string]string{
		"stdin/second":    whole[:4000],
		"stdin/core":      tarOf(t, healthy, member{"core", strings.Repeat("\x00\x00\x01\x00\x00\x00\x07", 200)}),
		"stdin/notes.txt": zipOf(t, healthy, member{"notes.txt", "It broke on Tuesday.\n"}),
	} {
		if unread := mustRead(t, content, Options{}).Read.Unread; !slices.Contains(unread, want) {
			t.Errorf("got %q, want %s", unread, want)
		}
	}
}

func TestAnArchivePastALimitIsRefused(t *testing.T) {
	nested := offTheBusLine
	for range mostNesting + 1 {
		nested = zipOf(t, member{"inner", nested})
	}
	if _, err := readText(t, nested, Options{}); err == nil || !strings.Contains(err.Error(), "archives nest over 3 deep") {
		t.Errorf("got %v", err)
	}
	two := zipOf(t, member{"a", offTheBusLine}, member{"b", offTheBusLine})
	for want, budget := range map[string]*archiveBudget{
		"holds over 100000 files": {bytes: paste.MostBytes, members: 1},
		"unpacks to over 8 GiB":   {bytes: int64(len(offTheBusLine)) + 1, members: 2},
	} {
		err := newGatherer(Options{}).readStream(t.Context(), source{name: "a.zip", budget: budget}, strings.NewReader(two))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnErrorInAFileOfNoKnownKindIsNoFinding(t *testing.T) {
	bundle := tarOf(t, member{"nodes.txt", "node-1 Ready <none> 40d v1.33.2\n"}, member{"notes.txt", "ValueError: an example\n"})
	snapshot := mustRead(t, bundle, Options{})
	if len(snapshot.Findings()) > 0 || !slices.Equal(snapshot.Read.Unread, []string{"stdin/notes.txt"}) {
		t.Errorf("found %q, read %+v", brief(snapshot.Findings()), snapshot.Read)
	}
}
