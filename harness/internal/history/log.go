package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/wedge/wedge/reports"
)

// A Log writes each entry at once, so that a killed run's history is whole up to its end.
type Log struct {
	mu   sync.Mutex
	file io.WriteCloser
	// judged leaves out objects and facts, which are bulky and which no verdict reads.
	judged []Entry
	// unwritten waits for the disk to have room again, and err says why.
	unwritten bytes.Buffer
	err       error
}

// Create starts a history.
func Create(path string) (*Log, error) { return CreateShard(path, "") }

// CreateShard starts the history of a share of a larger run.
func CreateShard(path, shard string) (*Log, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	log := &Log{file: file}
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
		e.Time, e.Scenario, e.Arm = time.Now().UTC(), scenario, arm
		if e.Object == nil && e.Facts == nil {
			l.judged = append(l.judged, e)
		}
		encoder := json.NewEncoder(&l.unwritten)
		encoder.SetEscapeHTML(false)
		l.err = encoder.Encode(e)
		if _, err := l.unwritten.WriteTo(l.file); err != nil {
			l.err = err
		}
	}
}

// Err tells why the last entry is not in the file.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// EntriesOf is Entries for one arm.
func (l *Log) EntriesOf(scenario, arm string) (entries []Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.judged {
		if e.Scenario == scenario && e.Arm == arm {
			entries = append(entries, e)
		}
	}
	return entries
}

// Entries returns what has been recorded, but for objects and facts.
func (l *Log) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.judged)
}

// Close reports any entry that could not be written.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.unwritten.WriteTo(l.file)
	return errors.Join(err, l.file.Close())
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
