package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/wedge/wedge/reports"
)

// A Log writes each entry at once, so that a killed run's history is whole up to its end.
// It reads entries back when asked, so that a long run's memory does not grow with them.
type Log struct {
	mu   sync.Mutex
	file storage
	// judged leaves out objects and facts, which are bulky and which no verdict reads.
	judged  map[owner][]line
	written int64
	// unwritten waits for the disk to have room again, and err says why.
	unwritten bytes.Buffer
	err       error
}

type storage interface {
	io.WriteCloser
	io.ReaderAt
}

type owner struct{ scenario, arm string }

// A line's offsets run on from the file into what is unwritten.
type line struct{ start, end int64 }

func newLog(file storage) *Log { return &Log{file: file, judged: map[owner][]line{}} }

// Create starts a history.
func Create(path string) (*Log, error) { return CreateShard(path, "") }

// CreateShard starts the history of a share of a larger run.
func CreateShard(path, shard string) (*Log, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	log := newLog(file)
	log.For("", "")(Entry{SchemaVersion: reports.SchemaVersion, Shard: shard})
	return log, nil
}

// A Recorder adds an entry, and stamps it.
type Recorder func(Entry)

// For returns the recorder of one arm, or with no arm of a scenario.
func (l *Log) For(scenario, arm string) Recorder {
	return func(e Entry) {
		l.mu.Lock()
		defer l.mu.Unlock()
		e.Time = time.Now().UTC()
		e.Scenario = scenario
		e.Arm = arm
		start := l.size()
		encoder := json.NewEncoder(&l.unwritten)
		encoder.SetEscapeHTML(false)
		l.err = encoder.Encode(e)
		if e.Object == nil && e.Facts == nil {
			l.judged[owner{scenario, arm}] = append(l.judged[owner{scenario, arm}], line{start, l.size()})
		}
		l.err = cmp.Or(l.flush(), l.err)
	}
}

func (l *Log) size() int64 { return l.written + int64(l.unwritten.Len()) }

func (l *Log) flush() error {
	count, err := l.unwritten.WriteTo(l.file)
	l.written += count
	return err
}

// Err tells why the last entry is not in the file.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// EntriesOf is Entries for one arm.
func (l *Log) EntriesOf(scenario, arm string) ([]Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.readBack(l.judged[owner{scenario, arm}])
}

// Entries returns what has been recorded, but for objects and facts. It gives all or none.
func (l *Log) Entries() ([]Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := slices.Concat(slices.Collect(maps.Values(l.judged))...)
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.start, b.start) })
	return l.readBack(lines)
}

func (l *Log) readBack(lines []line) ([]Entry, error) {
	entries := make([]Entry, len(lines))
	for i, at := range lines {
		text := make([]byte, at.end-at.start)
		inFile := min(max(l.written-at.start, 0), at.end-at.start)
		_, err := io.ReadFull(io.NewSectionReader(l.file, at.start, inFile), text[:inFile])
		copy(text[inFile:], l.unwritten.Bytes()[max(at.start-l.written, 0):])
		err = cmp.Or(err, json.Unmarshal(text, &entries[i]))
		if err != nil {
			return nil, fmt.Errorf("the history cannot be read back at byte %d; leave it unchanged while the run lasts: %w", at.start, err)
		}
	}
	return entries, nil
}

// Close reports any entry that could not be written.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.flush(), l.file.Close())
}

// Read returns a history's entries. A last line that was cut off is left out.
func Read(r io.Reader) (entries []Entry, err error) {
	for decoder := json.NewDecoder(r); ; {
		var e Entry
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return entries, nil
		} else if err != nil {
			return entries, err
		}
		entries = append(entries, e)
	}
}
