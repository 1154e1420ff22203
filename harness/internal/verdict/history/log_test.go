package history

import (
	"bytes"
	"errors"
	"syscall"
	"testing"
)

type smallDisk struct {
	bytes.Buffer
	size int
}

func (d *smallDisk) Write(text []byte) (int, error) {
	written, _ := d.Buffer.Write(text[:min(len(text), d.size-d.Len())])
	if written < len(text) {
		return written, syscall.ENOSPC
	}
	return written, nil
}

func (d *smallDisk) ReadAt(text []byte, at int64) (int, error) {
	return bytes.NewReader(d.Bytes()).ReadAt(text, at)
}

func (*smallDisk) Close() error { return nil }

func TestNoEntryIsLostOrTornWhileTheDiskIsFull(t *testing.T) {
	disk := &smallDisk{size: 100}
	log := newLog(disk)
	for range 5 {
		log.For("s", "a")(Entry{Action: "unmount"})
	}
	if !errors.Is(log.Err(), syscall.ENOSPC) || !errors.Is(log.Close(), syscall.ENOSPC) {
		t.Errorf("a full disk gave %v", log.Err())
	}
	disk.size = 1 << 20
	closeErr := log.Close()
	if entries, err := Read(disk); len(entries) != 5 || errors.Join(err, closeErr) != nil {
		t.Errorf("with room again, got %d entries, %v, %v", len(entries), err, closeErr)
	}
}

func actionsIn(entries []Entry) (actions string) {
	for _, e := range entries {
		actions += e.Action
	}
	return actions
}

func TestEntriesComeBackInOrderWhereverTheDiskFills(t *testing.T) {
	for size := range 600 {
		log := newLog(&smallDisk{size: size})
		log.For("s", "a")(Entry{Action: "1"})
		log.For("s", "b")(Entry{Action: "2"})
		log.For("s", "a")(Entry{Action: "bulky", Object: &Object{Content: []byte("{}")}})
		log.For("t", "a")(Entry{Action: "3"})
		log.For("s", "a")(Entry{Action: "4"})
		all, allErr := log.Entries()
		one, oneErr := log.EntriesOf("s", "a")
		if err := errors.Join(allErr, oneErr); err != nil || actionsIn(all) != "1234" || actionsIn(one) != "14" {
			t.Fatalf("a disk of %d bytes gave %q, and for one arm %q: %v", size, actionsIn(all), actionsIn(one), err)
		}
	}
}

// A part of a history could lack the one check that failed.
func TestAHistoryThatWasCutShortGivesNoEntries(t *testing.T) {
	disk := &smallDisk{size: 1 << 20}
	log := newLog(disk)
	log.For("s", "a")(Entry{Ended: true})
	log.For("s", "a")(Entry{Trouble: "lost"})
	disk.Truncate(disk.Len() - 5)
	if entries, err := log.Entries(); entries != nil || err == nil {
		t.Errorf("got %d entries, %v", len(entries), err)
	}
}
