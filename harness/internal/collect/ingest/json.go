package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/harness/internal/collect/ingest/repair"
)

// mostObjectBytes bounds what is held at once. A list may be as long as the file.
const mostObjectBytes = 128 << 20

// With these, a value of the wrong type is passed over and the rest is still read.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsonv1.ReportErrorsWithLegacySemantics(true))

func decode[T any](text []byte, into *T) error { return json.Unmarshal(text, into, lenient) }

// An item is one object, as JSON whatever it was written in. It is good only until the next is read.
type item struct {
	text []byte
	line int
	// lines are its YAML.
	lines []paste.Line
	// listKind is that of the list that it is in.
	listKind string
}

func (f *file) originOf(kind string, it item) *origin {
	o := origin{place: place{file: f.name, line: it.line}, lines: it.lines}
	if it.lines == nil && f.kept[kind] < keptPerKind {
		o.text = string(it.text)
	}
	return f.keep(kind, o)
}

var jsonStart = regexp.MustCompile(`^(?:[{\[]$|\{ *"|\[ *\{ *(?:"|$)|\[\]$|[{\[]{3})`)

func startsJSON(text string) bool {
	return text != "" && (text[0] == '{' || text[0] == '[') && jsonStart.MatchString(text[:min(len(text), 40)])
}

func (f *file) refuse(line int, what string) {
	f.refusal = paste.LimitError{What: fmt.Sprintf("line %d: %s", line, what)}
}

func (f *file) refuseSize(line int) {
	f.refuse(line, fmt.Sprintf("one object is larger than %d MiB", mostObjectBytes>>20))
}

func (f *file) refuseDepth(line int) {
	f.refuse(line, fmt.Sprintf("values nest over %d deep", repair.MostDepth))
}

func (f *file) readPastedJSON() {
	first, _ := f.lines.Next()
	var repaired repair.JSON
	repaired.Add(first.Text)
	text := []byte(first.Text)
	last := first
	for !repaired.Done() && !repaired.TooDeep() && len(text) <= mostObjectBytes {
		line, ok := f.lines.Peek(0)
		if !ok || f.endsJSON(first, last, line) {
			break
		}
		last, _ = f.lines.Next()
		repaired.Add(line.Text)
		text = append(append(text, '\n'), line.Text...)
	}
	text = bytes.TrimSuffix(text, []byte(","))
	switch {
	case repaired.TooDeep():
		f.refuseDepth(first.Number)
		return
	case len(text) > mostObjectBytes:
		f.refuseSize(first.Number)
		return
	case !jsontext.Value(text).IsValid(lenient):
		text = repaired.Close()
		f.damaged = true
		f.warn("%s: the JSON on %s is damaged or cut off; what could be read of it was used", f.name, lineRanges{{first.Number, last.Number}})
	}
	source := &countedReader{Reader: bytes.NewReader(text), newlines: first.Number - 1}
	_, _ = f.walkJSON(source) // it is valid by now
}

func (f *file) endsJSON(first, last, line paste.Line) bool {
	text := line.Trimmed()
	if line.Bulk || isFence(text) || line.Indent() <= first.Indent() && isPrompt(text) {
		return true
	}
	// A line of JSON whose end was cut is followed by the next; a cut-off document, by prose.
	return len(first.Trimmed()) > 2 && line.Indent() <= first.Indent() && strings.HasPrefix(text, `{"`) ||
		last.Blank() && text != "" && line.Indent() <= first.Indent() && !strings.ContainsAny(text[:1], `"{}[]`)
}

func (f *file) readBulk() {
	first, _ := f.lines.Next()
	unused, err := f.walkJSON(f.lines)
	f.lines.Unread(unused, err != nil)
	switch {
	case errors.Is(err, errTooLarge):
		f.refuseSize(first.Number)
	case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
		f.refuseDepth(first.Number)
	case err != nil && f.lines.Err() == nil:
		f.damaged = true
		f.warn("%s: the JSON from line %d is damaged or cut off after line %d; what could be read of it was used", f.name, first.Number, f.lines.Newlines()+1)
	}
}

type lineSource interface {
	io.Reader
	Newlines() int
}

type countedReader struct {
	io.Reader
	newlines int
}

func (r *countedReader) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	r.newlines += newlinesIn(into[:n])
	return n, err
}

func (r *countedReader) Newlines() int { return r.newlines }

func newlinesIn(text []byte) int { return bytes.Count(text, []byte{'\n'}) }
