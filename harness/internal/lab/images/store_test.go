package images

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

func emptyStore(t *testing.T, log io.Writer) *Store {
	t.Helper()
	return &Store{dir: t.TempDir(), arch: "amd64", source: Auto, log: progress.New(log)}
}

// fakeDocker makes a script the docker client, and the only program on PATH.
func fakeDocker(t *testing.T, script string) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\n"+script), 0o755))
	t.Setenv("PATH", dir)
}

func TestOnlySilenceLeadsToABuildAndEveryErrorIsShown(t *testing.T) {
	fakeDocker(t, `echo "$REPLY" >&2; exit 1`)
	for reply, builds := range map[string]bool{
		"manifest for kindest/node:v9 not found: manifest unknown":                            false,
		"toomanyrequests: You have reached your pull rate limit":                              false,
		"unexpected status from HEAD request to https://registry.test: 429 Too Many Requests": false,
		"unexpected status from GET request to https://registry.test: 504 Gateway Timeout":    false,
		"tls: failed to verify certificate: x509: certificate signed by unknown authority":    false,
		"write /var/lib/docker/tmp/GetImageBlob1: no space left on device":                    false,
		"dial tcp: lookup registry.test: connect: network is unreachable":                     true,
		"lookup registry.test: no such host":                                                  true,
		"request canceled while waiting for connection (Client.Timeout exceeded)":             true,
		"dial tcp 127.0.0.1:5000: connect: connection refused":                                true,
		"net/http: TLS handshake timeout":                                                     true,
	} {
		t.Setenv("REPLY", reply)
		var log bytes.Buffer
		built := false
		r := recipe{official: "registry.test/a:1", built: "a:1", build: func(context.Context, string) error {
			built = true
			return nil
		}}
		_, err := emptyStore(t, &log).obtain(t.Context(), r)
		if built != builds || (err == nil) != builds {
			t.Errorf("%s: built %t, error %v", reply, built, err)
		}
		if !strings.Contains(fmt.Sprint(log.String(), err), reply) {
			t.Errorf("%s is not shown", reply)
		}
	}
}

func TestTheDefaultNodeImageIsPulledByItsDigest(t *testing.T) {
	calls := filepath.Join(t.TempDir(), "calls")
	t.Setenv("CALLS", calls)
	fakeDocker(t, `echo "$*" >>"$CALLS"`)
	name := Official(versions.Default()).Node.Name
	s := emptyStore(t, io.Discard)
	must(t, s.pull(t.Context(), name))
	s.registry = "mirror.test"
	must(t, s.pull(t.Context(), s.mirrored(name)))

	exact := "docker.io/kindest/node@" + pinned[name]
	want := "pull --quiet " + exact + "\ntag " + exact + " " + name + "\npull --quiet " + s.mirrored(name) + "\n"
	got, err := os.ReadFile(calls)
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestOnlyACompleteArchiveIsCached(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "saved.tar")
	t.Setenv("SAVED", saved)
	fakeDocker(t, `[ "$*" != "save a:1" ] || /bin/cat "$SAVED"`)
	s := emptyStore(t, io.Discard)
	archiveOf := func(content files) (string, error) {
		var text bytes.Buffer
		must(t, content.write(&text))
		must(t, os.WriteFile(saved, text.Bytes(), 0o644))
		return s.Archive(t.Context(), Image{Name: "a:1"})
	}
	content := files{
		"manifest.json": {text: `[{"Config": "blobs/config", "Layers": ["blobs/shared", "blobs/own"]}]`},
		"blobs/config":  {text: "{}"},
		"blobs/own":     {text: "layer"},
	}
	if _, err := archiveOf(content); err == nil || !strings.Contains(err.Error(), "lacks blobs/shared") {
		t.Errorf("without a layer: %v", err)
	}
	content["blobs/shared"] = file{text: "layer"}
	path, err := archiveOf(content)
	must(t, err)
	_, err = archiveOf(files{})
	must(t, err) // from the cache
	must(t, s.DiscardArchive(t.Context(), path))
	if _, err := archiveOf(files{}); err == nil || !strings.Contains(err.Error(), "lists no image") {
		t.Errorf("once discarded, it must be saved again: %v", err)
	}
}

func TestAReleaseNeedsNoCompilerForItsOwnArchitecture(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("CC", "")
	s := emptyStore(t, io.Discard)
	s.prebuilt = t.TempDir()
	want := filepath.Join(s.prebuilt, s.agentFolder("agent", true))
	must(t, os.Mkdir(want, 0o755))
	got, err := s.Agent(t.Context(), true)
	_, used := s.Used()
	if err != nil || got != want || !slices.Equal(used, []string{want}) || !s.HasPrebuiltAgent() {
		t.Errorf("got %s, %v, and a bundle would pack %v", got, err, used)
	}
	s.arch = "arm64"
	if _, err := s.Agent(t.Context(), true); err == nil || s.HasPrebuiltAgent() {
		t.Error("another architecture's agent is used")
	}
}

func TestBuildsOfOneRunShareAFolder(t *testing.T) {
	var log bytes.Buffer
	s := emptyStore(t, &log)
	var fills atomic.Int32
	var builds sync.WaitGroup
	for range 8 {
		builds.Go(func() {
			_, err := s.cached(t.Context(), "root", func(string) error {
				fills.Add(1)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	builds.Wait()
	if fills.Load() != 1 || strings.Contains(log.String(), "another run") {
		t.Errorf("filled %d times, and said %q", fills.Load(), log.String())
	}
}
