package paste

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Limits, far above real use.
const (
	MostBytes     = 8 << 30
	MostLineBytes = 16 << 20
	// JSON with this much after its start is no paste, and goes to a decoder as it is.
	bulkBytes = 1 << 20
)

// A LimitError refuses an input.
type LimitError struct{ What string }

func (e LimitError) Error() string { return e.What + "; give a smaller part of it" }

// A Reader gives lines, and can look ahead.
type Reader struct {
	source io.Reader
	buffer []byte
	// start is the first byte of buffer that has not been given out.
	start    int
	total    int64
	newlines int
	ahead    []Line
	err      error
	// repairing is set when a decoder has given up, so that it is not handed the same bytes again.
	repairing bool
	// In a file that is doubleSpaced, the empty line afterText is dropped.
	doubleSpaced, afterText bool
}

// Err is what ended the lines, if it was not the end of the file.
func (r *Reader) Err() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

// Peek returns the line that comes after i more. Nothing can be seen beyond a Bulk line.
func (r *Reader) Peek(i int) (Line, bool) {
	for len(r.ahead) <= i {
		if len(r.ahead) > 0 && r.ahead[len(r.ahead)-1].Bulk {
			return Line{}, false
		}
		line, ok := r.readLine()
		if !ok {
			return Line{}, false
		}
		if spacer := r.doubleSpaced && r.afterText && line.Blank() && !line.Bulk; !spacer {
			r.ahead = append(r.ahead, line)
		}
		r.afterText = !line.Blank()
	}
	return r.ahead[i], true
}

// Next takes a line.
func (r *Reader) Next() (Line, bool) {
	line, ok := r.Peek(0)
	if ok {
		r.ahead = slices.Delete(r.ahead, 0, 1)
	}
	return line, ok
}

func (r *Reader) readLine() (Line, bool) {
	r.fill(bulkBytes)
	if rest := r.buffer[r.start:]; len(rest) >= bulkBytes && !r.repairing && startsBulk(rest[:bulkBytes]) {
		return Line{Number: r.newlines + 1, Bulk: true}, true
	}
	r.repairing = false
	end := bytes.IndexByte(r.buffer[r.start:], '\n')
	for end < 0 && r.err == nil && len(r.buffer)-r.start <= MostLineBytes {
		r.fill(2 * (len(r.buffer) - r.start))
		end = bytes.IndexByte(r.buffer[r.start:], '\n')
	}
	if end < 0 {
		end = len(r.buffer) - r.start
		if end == 0 {
			return Line{}, false
		}
	}
	if end > MostLineBytes {
		r.err = LimitError{fmt.Sprintf("line %d is longer than %d MiB", r.newlines+1, MostLineBytes>>20)}
		r.buffer = nil
		r.start = 0
		return Line{}, false
	}
	text := string(r.buffer[r.start : r.start+end])
	r.start = min(r.start+end+1, len(r.buffer))
	r.newlines++
	return Line{Text: clean(text), Number: r.newlines}, true
}

func startsBulk(rest []byte) bool {
	if rest[0] != '{' && rest[0] != '[' {
		return false
	}
	first, _, ends := bytes.Cut(rest, []byte{'\n'})
	return len(bytes.TrimSpace(first)) == 1 || !ends && bytes.ContainsAny(rest[1:2], `"{[`)
}

// fill reads until so many bytes wait, or the file ends.
func (r *Reader) fill(wanted int) {
	if len(r.buffer)-r.start >= wanted || r.err != nil {
		return
	}
	r.buffer = r.buffer[:copy(r.buffer, r.buffer[r.start:])]
	r.start = 0
	for len(r.buffer) < 2*wanted && r.err == nil {
		r.buffer = slices.Grow(r.buffer, sniffBytes)
		n := r.readSource(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
}

func (r *Reader) readSource(into []byte) (n int) {
	n, r.err = r.source.Read(into)
	r.total += int64(n)
	if r.total > MostBytes {
		r.err = LimitError{fmt.Sprintf("it is larger than %d GiB", MostBytes>>30)}
	}
	return n
}

// Read gives the bytes of a Bulk line and what follows it, as they are.
func (r *Reader) Read(into []byte) (int, error) {
	r.fill(bulkBytes / 2)
	n := copy(into, r.buffer[r.start:])
	r.start += n
	r.newlines += bytes.Count(into[:n], []byte{'\n'})
	if n == 0 {
		return 0, r.err
	}
	return n, nil
}

// Newlines counts those that have been given out.
func (r *Reader) Newlines() int { return r.newlines }

// Unread takes back what a decoder read and did not use.
func (r *Reader) Unread(unused []byte, failed bool) {
	r.newlines -= bytes.Count(unused, []byte{'\n'})
	r.repairing = failed
	if len(unused) > r.start {
		r.buffer = slices.Concat(unused, r.buffer[r.start:])
		r.start = 0
		return
	}
	r.start -= copy(r.buffer[r.start-len(unused):], unused)
}
