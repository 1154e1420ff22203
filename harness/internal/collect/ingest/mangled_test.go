package ingest

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"hash/fnv"
	"html"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

// A mangling changes a file as people and their tools do, and loses nothing that a finding needs.
type mangling func(text string, random *rand.Rand) string

func eachLine(change func(line string, random *rand.Rand) string) mangling {
	return func(text string, random *rand.Rand) string {
		var out strings.Builder
		for line := range strings.Lines(text) {
			out.WriteString(change(strings.TrimSuffix(line, "\n"), random) + "\n")
		}
		return out.String()
	}
}

func prefixed(prefix string) mangling {
	return eachLine(func(line string, _ *rand.Rand) string { return prefix + line })
}

func between(before, after string) mangling {
	return func(text string, _ *rand.Rand) string { return before + text + after }
}

func replacing(old, replacement string) mangling {
	return func(text string, _ *rand.Rand) string { return strings.ReplaceAll(text, old, replacement) }
}

func inTurn(manglings ...mangling) mangling {
	return func(text string, random *rand.Rand) string {
		for _, mangle := range manglings {
			text = mangle(text, random)
		}
		return text
	}
}

func asUTF16(order binary.AppendByteOrder, mark string) mangling {
	return func(text string, _ *rand.Rand) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(mark + text)) {
			out = order.AppendUint16(out, unit)
		}
		return string(out)
	}
}

func gzipped(text string, _ *rand.Rand) string {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, _ = packer.Write([]byte(text))
	_ = packer.Close()
	return out.String()
}

// wrappedAt breaks lines at spaces, as a mail client does.
func wrappedAt(width int) mangling {
	return eachLine(func(line string, _ *rand.Rand) string {
		var done string
		for len(line) > width {
			indent := len(line) - len(strings.TrimLeft(line, " "))
			at := strings.LastIndex(line[:width+1], " ")
			if at <= indent {
				at = strings.Index(line[width:], " ") + width
				if at < width {
					break
				}
			}
			done, line = done+strings.TrimRight(line[:at], " ")+"\n", strings.TrimLeft(line[at:], " ")
		}
		return done + line
	})
}

var (
	someWord   = regexp.MustCompile(`[A-Za-z]{4,}`)
	imageValue = regexp.MustCompile(`(?m)^([ -]*"?image"?:) .*$`)
	quotedWord = regexp.MustCompile(` "([\w-]+)" `)
	longGap    = regexp.MustCompile(`(\S) {2,}`)

	coloured = eachLine(func(line string, random *rand.Rand) string {
		return someWord.ReplaceAllStringFunc(line, func(word string) string {
			return []string{"\x1b[01;31m\x1b[K" + word + "\x1b[m\x1b[K", word, word}[random.IntN(3)]
		})
	})
	asIssue = between("### What happened?\n\nSince Tuesday our jobs are in trouble: see below. Any idea?\n\n```console\n", "```\n\nThanks,\nAna\n")
	asMail  = inTurn(prefixed("> "), between("On Monday, Ana wrote:\n", "\nI have not seen this before.\n-- \nBen\n"))
	crlf    = replacing("\n", "\r\n")
)

var manglings = map[string]mangling{
	"CRLF":                      crlf,
	"CR":                        replacing("\n", "\r"),
	"BOM":                       between("\ufeff", ""),
	"UTF-16":                    inTurn(crlf, asUTF16(binary.LittleEndian, "\ufeff")),
	"UTF-16, big-endian":        asUTF16(binary.BigEndian, "\ufeff"),
	"UTF-16, no mark":           asUTF16(binary.LittleEndian, ""),
	"gzip":                      gzipped,
	"colour":                    coloured,
	"no last newline":           func(text string, _ *rand.Rand) string { return strings.TrimRight(text, "\n") },
	"no-break spaces":           replacing("  ", "\u00a0 "),
	"indented":                  prefixed("    "),
	"padded":                    replacing("\n", "   \n"),
	"double-spaced":             replacing("\n", "\n\n"),
	"collapsed columns":         func(text string, _ *rand.Rand) string { return longGap.ReplaceAllString(text, "$1 ") },
	"prompts":                   between("ana@laptop:~$ cat saved\n", "ana@laptop:~$ \n"),
	"prose":                     between("Here is what we see:\n", "Is this a known bug?\n"),
	"issue":                     asIssue,
	"mail":                      asMail,
	"mail, quoted twice":        prefixed("> > "),
	"mail, wrapped at 72":       inTurn(wrappedAt(72), asMail),
	"mail, wrapped at 78":       inTurn(wrappedAt(78), asMail),
	"mail, wrapped at 68":       inTurn(wrappedAt(68), asMail),
	"mail, wrapped at 76":       inTurn(wrappedAt(76), asMail),
	"mail, quoted then wrapped": inTurn(prefixed("> "), wrappedAt(76)),
	"wrapped at 80":             wrappedAt(80),
	"wrapped at 120":            wrappedAt(120),
	"HTML entities":             func(text string, _ *rand.Rand) string { return html.EscapeString(text) },
	"tabs between columns":      func(text string, _ *rand.Rand) string { return longGap.ReplaceAllString(text, "$1\t") },
	"curly quotes":              func(text string, _ *rand.Rand) string { return quotedWord.ReplaceAllString(text, " “$1” ") },
	"wrapped at 100":            wrappedAt(100),
	"redacted by hand":          func(text string, _ *rand.Rand) string { return imageValue.ReplaceAllString(text, "$1 [REDACTED") },
	"an issue, by Windows":      inTurn(coloured, asIssue, crlf, asUTF16(binary.LittleEndian, "\ufeff")),
}

func seededBy(name string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(hash.Sum64(), 1))
}

func (s fixture) files(t testing.TB) (paths []string) {
	t.Helper()
	if err := filepath.WalkDir(s.path(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return paths
}

func (s fixture) readMangled(t *testing.T, mangle mangling) (Snapshot, error) {
	t.Helper()
	if files := s.files(t); files[0] == s.path() {
		return Read(t.Context(), []string{"-"}, strings.NewReader(mangle(contentOf(t, s.path()), seededBy(s.name))), s.options)
	}
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(s.path())); err != nil {
		t.Fatal(err)
	}
	for _, path := range s.files(t) {
		copied := filepath.Join(folder, strings.TrimPrefix(path, s.path()))
		if err := os.WriteFile(copied, []byte(mangle(contentOf(t, path), seededBy(path))), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Read(t.Context(), []string{folder}, nil, s.options)
}

// causesOf leaves out subjects, since a prompt can name a host that the clean file does not.
func causesOf(snapshot Snapshot) (causes []string) {
	for _, f := range snapshot.Findings() {
		causes = append(causes, f.ID+" "+f.Cause+" "+string(f.Confidence))
	}
	slices.Sort(causes)
	return causes
}

func TestAMangledSampleGivesTheSameFindings(t *testing.T) {
	for _, s := range samples(t) {
		clean, err := Read(t.Context(), []string{s.path()}, nil, s.options)
		if err != nil {
			t.Fatal(err)
		}
		for name, mangle := range manglings {
			if snapshot, err := s.readMangled(t, mangle); err != nil {
				t.Errorf("%s, %s: %v", s.name, name, err)
			} else if want, got := causesOf(clean), causesOf(snapshot); !cmp.Equal(want, got) {
				t.Errorf("%s, %s: got %q, want %q", s.name, name, got, want)
			}
		}
	}
}

func TestSamplesPastedTogetherKeepTheirFindings(t *testing.T) {
	for _, s := range samples(t) {
		// In these two, the files' names say what they are about.
		if len(s.files(t)) == 1 || s.name == "cluster-info-folder" || s.name == "per-node-dmesg" {
			continue
		}
		var paste string
		for _, path := range s.files(t) {
			paste += asIssue(contentOf(t, path), nil)
		}
		apart, _ := Read(t.Context(), []string{s.path()}, nil, s.options)
		together, err := Read(t.Context(), []string{"-"}, strings.NewReader(paste), s.options)
		if diff := cmp.Diff(brief(apart.Findings()), brief(together.Findings())); diff != "" || err != nil {
			t.Errorf("%s: %v %s", s.name, err, diff)
		}
	}
}

func TestAnIndentedLogIsNotPartOfTheObjectAboveIt(t *testing.T) {
	log := prefixed("    ")(sampleText(t, "stale-nfs-kubelet.log"), nil)
	for _, object := range []string{"Name: a\nNode: n1\nStatus: Terminating (lasts 2h)\n", "kind: Pod\nmetadata: {name: a, deletionTimestamp: '2020-01-01T00:00:00Z'}\nstatus:\n  phase: Failed\n"} {
		found := mustRead(t, object+"\n"+log, Options{}).Findings()
		if len(found) != 1 || found[0].Cause != "stale-mount" || found[0].Subject != "pod/NAMESPACE/a" {
			t.Errorf("after %q: found %q", object, brief(found))
		}
	}
}

func TestALogMayBeFoldedByATerminal(t *testing.T) {
	folded := eachLine(func(line string, _ *rand.Rand) (done string) {
		for ; len(line) > 80; line = line[80:] {
			done += line[:80] + "\n"
		}
		return done + line
	})
	for _, s := range samples(t) {
		if strings.HasSuffix(s.name, ".log") {
			snapshot, err := s.readMangled(t, folded)
			if diff := cmp.Diff(causesOf(mustRead(t, contentOf(t, s.path()), s.options)), causesOf(snapshot)); diff != "" || err != nil {
				t.Errorf("%s: %v %s", s.name, err, diff)
			}
		}
	}
}
