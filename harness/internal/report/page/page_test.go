package page

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/wedge/wedge/harness/internal/report/runfolder"
)

func wantInOrder(t *testing.T, page string, parts ...string) {
	t.Helper()
	rest := strings.ReplaceAll(page, "\u00a0", " ")
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing or out of place", part)
		}
		rest = after
	}
}

func TestAReportTellsItsStoryInOrder(t *testing.T) {
	wantInOrder(t, written(t, runWith(t, "words")),
		"default-src 'none'", `<span class="verdict fail">`, "The fault arm failed.",
		"Time to detect <b>0.0 s", "Time to recover <b>2.0 s",
		"<b>control</b>", "<b>fault</b>", `class="pin fault"`, `class="pin symptom"`, `class="pin finding"`, "failed: words", "GPU 0 lost",
		"<b>remedy cure</b>", `class="pin remedy"`, `class="pin recovered"`,
		"Expected and observed", "own detectors", "<td>4.5 s</td><td>7</td>", "logs/train-0/main.log", "Versions", "Stand-ins", "Shortened timers", "Images")
}

func TestTextStaysText(t *testing.T) {
	page := written(t, runWith(t, "</pre></title></style>\"'><img id=planted>\x1b[2J\x00\u202e\xff"))
	for _, unwanted := range []string{"<img", "\x1b", "\x00", "\u202e", "ZgotmplZ"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
	if !utf8.ValidString(page) || !strings.Contains(page, "&lt;img id=planted&gt;␛[2J") {
		t.Error("the planted text is not shown as it was")
	}
}

func TestLogsAreCappedForEachFileAndInAll(t *testing.T) {
	dir := runWith(t, "words")
	long := "its start\n" + strings.Repeat("a line of a log\n", bytesPerFile/16)
	for i := range bytesInAll / bytesPerFile {
		put(t, dir, fmt.Sprintf("stuck/control/logs/%03d.log", i), long+"the control's end\n")
	}
	put(t, dir, "stuck/fault/kubelet.log", long+"the fault's end\n")
	page := written(t, dir)
	wantInOrder(t, page, "the control&#39;s end", `href="./stuck/control/logs/127.log"`, "not in this page", "the fault&#39;s end", "last 64 KiB of each log, and 8 MiB in all")
	if strings.Contains(page, "its start") || len(page) > bytesInAll+256<<10 {
		t.Errorf("the page has %d bytes, or the start of a long log", len(page))
	}
}

func TestNothingComesFromOutsideTheFolder(t *testing.T) {
	dir, outside := runWith(t, "words"), t.TempDir()
	put(t, outside, "fault/key", "a secret")
	must(t, os.Symlink(filepath.Join(outside, "fault/key"), filepath.Join(dir, "stuck/fault/link.log")))
	must(t, os.Symlink(filepath.Join(outside, "fault"), filepath.Join(dir, "stuck/control")))
	linked := written(t, dir)
	put(t, dir, runfolder.ResultFile, `{"schemaVersion":1,"verdict":"pass","scenarios":[{"folder":"../`+filepath.Base(outside)+`","arms":[{"name":"fault"}]}]}`)
	if strings.Contains(linked+written(t, dir), "a secret") {
		t.Error("the page holds a file from outside")
	}
}

func TestABrokenFolderStillGetsAReport(t *testing.T) {
	dir := runWith(t, "words")
	history, err := os.ReadFile(filepath.Join(dir, runfolder.HistoryFile))
	must(t, err)
	put(t, dir, runfolder.HistoryFile, "{}\nnot JSON\n")
	wantInOrder(t, written(t, dir), "The timelines stop early: history.jsonl:2 is damaged")
	must(t, os.Remove(filepath.Join(dir, runfolder.HistoryFile)))
	wantInOrder(t, written(t, dir), "no history.jsonl", "Expected and observed")

	killed := t.TempDir()
	put(t, killed, runfolder.HistoryFile, string(history[:strings.Index(string(history), `"check"`)]))
	wantInOrder(t, written(t, killed), `<span class="verdict inconclusive">`, "the arm did not run to its end", `class="pin symptom"`, "it did not run")
}
