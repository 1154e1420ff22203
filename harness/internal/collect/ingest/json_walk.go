package ingest

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

var errTooLarge = errors.New("an object is too large")

// A walker takes a list's items one at a time, so that no list is ever held whole.
type walker struct {
	*file
	source  lineSource
	decoder *jsontext.Decoder
	// held counts the bytes read since the last item.
	held int
}

// Reads are kept short, since each item's line is found by counting back over what was read beyond it.
const readAhead = 32 << 10

func (w *walker) Read(into []byte) (int, error) {
	if w.held > mostObjectBytes {
		return 0, errTooLarge
	}
	n, err := w.source.Read(into[:min(len(into), max(readAhead, w.held))])
	w.held += n
	return n, err
}

func (w *walker) line() int { return w.source.Newlines() - newlinesIn(w.decoder.UnreadBuffer()) + 1 }

// walkJSON reads one value, and returns what it read beyond it.
func (f *file) walkJSON(source lineSource) (unused []byte, err error) {
	w := &walker{file: f, source: source}
	w.decoder = jsontext.NewDecoder(w, lenient)
	if w.decoder.PeekKind() == '[' {
		err = w.list("")
	} else {
		err = w.object()
	}
	return w.decoder.UnreadBuffer(), err
}

func (w *walker) list(kind string) error {
	if _, err := w.decoder.ReadToken(); err != nil {
		return err
	}
	// An empty list is an answer too, if something says what it lists.
	w.recognised = w.recognised || w.decoder.PeekKind() == ']' && kind != ""
	for w.decoder.PeekKind() != ']' && w.refusal == nil {
		value, err := w.decoder.ReadValue()
		if err != nil {
			return err
		}
		w.held = 0
		w.readItem(item{text: value, line: w.line() - newlinesIn(value), listKind: kind})
	}
	_, err := w.decoder.ReadToken()
	return err
}

// object puts what is not a list together again, with each member on the line where it stood.
func (w *walker) object() error {
	if _, err := w.decoder.ReadToken(); err != nil {
		return err
	}
	rest := item{text: []byte{'{'}, line: w.line()}
	isList, kind, reached := false, "List", rest.line
	for w.decoder.PeekKind() != '}' {
		name, err := w.decoder.ReadValue()
		if err != nil {
			return err
		}
		key := string(name)
		line := w.line()
		if (key == `"items"` || key == `"entries"`) && w.decoder.PeekKind() == '[' {
			isList = true
			err = w.list(kind)
			if err != nil {
				return err
			}
			continue
		}
		value, err := w.decoder.ReadValue()
		if err != nil {
			return err
		}
		if key == `"kind"` {
			kind = string(bytes.Trim(value, `"`))
		}
		if !isList {
			rest.text = append(rest.text, bytes.Repeat([]byte{'\n'}, max(0, line-reached))...)
			rest.text = append(append(append(rest.text, key+":"...), value...), ',')
			reached = line + newlinesIn(value)
		}
	}
	if !isList {
		rest.text = append(bytes.TrimSuffix(rest.text, []byte{','}), '}')
		w.readItem(rest)
	}
	_, err := w.decoder.ReadToken()
	return err
}
