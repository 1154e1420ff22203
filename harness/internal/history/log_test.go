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

func (*smallDisk) Close() error { return nil }

func TestNoEntryIsLostOrTornWhileTheDiskIsFull(t *testing.T) {
	disk := &smallDisk{size: 100}
	log := &Log{file: disk}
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
