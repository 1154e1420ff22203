package fakegpu

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// DefaultDir is where the library looks unless FAKEGPU_DIR is set.
const DefaultDir = "/var/lib/fakegpu"

// A Bank is the folder that holds the state of one node's GPUs.
type Bank string

// Local returns the bank that the library reads in this process.
func Local() Bank { return Bank(cmp.Or(os.Getenv("FAKEGPU_DIR"), DefaultDir)) }

// A device is one line of the file "devices", which lib/nvml.c parses.
type device struct {
	profile
	uuid     string
	recovery int
	// failure is the NVML return code of every query, or 0.
	failure   int
	eccErrors uint64
}

// Install gives the node count healthy GPUs, in place of any that it had.
// UUIDs follow from the node's name, so they survive a restart.
func (b Bank) Install(node, model string, count int) error {
	p, err := lookUp(model)
	if err != nil {
		return err
	}
	if count < 0 || count > MaxCount {
		return fmt.Errorf("%d GPUs: a node holds 0 to %d", count, MaxCount)
	}
	if err := os.MkdirAll(string(b), 0o755); err != nil {
		return err
	}
	if err := os.RemoveAll(b.path(heldFolder)); err != nil {
		return err
	}
	devices := make([]device, count)
	for i := range devices {
		id := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", node, model, i))
		devices[i] = device{profile: p, uuid: fmt.Sprintf("GPU-%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])}
		if err := b.appendTo(devices[i].uuid, ""); err != nil {
			return err
		}
		// Like /dev/nvidia0, it is open to pods that do not run as root.
		if err := os.Chmod(b.path(devices[i].uuid), 0o666); err != nil {
			return err
		}
	}
	return b.write(devices)
}

func (b Bank) path(name string) string { return filepath.Join(string(b), name) }

func (b Bank) appendTo(name, text string) error {
	file, err := os.OpenFile(b.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (b Bank) read() ([]device, error) {
	text, err := os.ReadFile(b.path("devices"))
	if err != nil {
		return nil, fmt.Errorf("no GPUs are installed: %w", err)
	}
	var devices []device
	for line := range strings.Lines(string(text)) {
		numbers, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		d := device{profile: profile{name: name}}
		_, err := fmt.Sscan(numbers, &d.uuid, &d.memoryMiB, &d.pciID, &d.major, &d.minor, &d.recovery, &d.failure, &d.eccErrors)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", b.path("devices"), len(devices)+1, err)
		}
		devices = append(devices, d)
	}
	return devices, nil
}

// write renames the file into place, because the library takes no lock.
func (b Bank) write(devices []device) error {
	var text bytes.Buffer
	for _, d := range devices {
		fmt.Fprintf(&text, "%s %d %d %d %d %d %d %d\t%s\n",
			d.uuid, d.memoryMiB, d.pciID, d.major, d.minor, d.recovery, d.failure, d.eccErrors, d.name)
	}
	if err := os.WriteFile(b.path("devices.new"), text.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(b.path("devices.new"), b.path("devices"))
}

func (b Bank) update(index int, change func(*device) error) (err error) {
	lock := flock.New(b.path("lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	devices, err := b.read()
	if err != nil {
		return err
	}
	if err := checkIndex(devices, index); err != nil {
		return err
	}
	if err := change(&devices[index]); err != nil {
		return err
	}
	return b.write(devices)
}

func checkIndex(devices []device, index int) error {
	if index < 0 || index >= len(devices) {
		return fmt.Errorf("no GPU has index %d: this node has %d, counted from 0", index, len(devices))
	}
	return nil
}
