package fakegpu

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// heldFolder has a file for each held fault, with one line: its kind, a number, and a GPU's UUID or wholeDriver.
// A file counts only while it is locked, so a fault ends with the process that holds it.
const (
	heldFolder  = "held"
	wholeDriver = "driver"
)

// These are values of nvmlReturn_t.
var errorCodes = map[string]int{"NO_PERMISSION": 4, "DRIVER_NOT_LOADED": 9, "LIB_RM_VERSION_MISMATCH": 18, "UNKNOWN": 999}

// Errors lists the values of Fault.Error.
func Errors() []string { return slices.Sorted(maps.Keys(errorCodes)) }

// A Fault lasts while it is held. Set one of XID, SpeedPercent, Hang and Error.
type Fault struct {
	// GPU is the index of the one that XID and SpeedPercent affect.
	GPU int
	// XID is raised, and the GPU asks for a reset until the fault ends.
	XID int
	// SpeedPercent is the share of its clock that the GPU keeps.
	SpeedPercent int
	// Hang keeps the calls that need the driver from returning.
	Hang bool
	// Error is what nvmlInit returns. UNKNOWN is returned by every call that needs the driver.
	Error string
}

// Validate says what is wrong with the fault, whichever node it is for.
func (f Fault) Validate() error {
	switch {
	case f == Fault{GPU: f.GPU}:
		return errors.New("the GPU fault is empty")
	case f.XID == xidOffTheBus:
		return errors.New("XID 79 never clears, since the GPU has left the bus; use one such as 119")
	case slices.Contains(applicationXIDs, f.XID):
		return fmt.Errorf("XID %d blames the application and leaves nothing to clear; use one such as 119", f.XID)
	case f.SpeedPercent < 0 || f.SpeedPercent > 99:
		return fmt.Errorf("%d%% is not a share of a GPU's speed from 1 to 99", f.SpeedPercent)
	case f.Error != "" && errorCodes[f.Error] == 0:
		return fmt.Errorf("unknown NVML error %q: use one of %s", f.Error, strings.Join(Errors(), ", "))
	}
	return nil
}

// Hold keeps the fault in place until release is called, or this process dies. Faults add up.
func (b Bank) Hold(fault Fault) (release func() error, err error) {
	devices, err := b.read()
	if err := cmp.Or(err, fault.Validate(), checkIndex(devices, fault.GPU)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(b.path(heldFolder), 0o755); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(b.path(heldFolder), "")
	if err != nil {
		return nil, err
	}
	release = func() error { return errors.Join(os.RemoveAll(file.Name()), file.Close()) }
	_, err = file.WriteString(fault.line(devices[fault.GPU].uuid))
	// Pods that do not run as root read it too.
	err = errors.Join(err, file.Chmod(0o644), syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	if err == nil && fault.XID != 0 {
		err = b.appendTo("events", fmt.Sprintln(fault.GPU, eventXID, fault.XID))
	}
	if err != nil {
		return nil, errors.Join(err, release())
	}
	return release, nil
}

func (f Fault) line(uuid string) string {
	switch {
	case f.XID != 0:
		return fmt.Sprintln("xid", f.XID, uuid)
	case f.SpeedPercent != 0:
		return fmt.Sprintln("slow", f.SpeedPercent, uuid)
	case f.Hang:
		return fmt.Sprintln("hang", 0, wholeDriver)
	}
	return fmt.Sprintln("error", errorCodes[f.Error], wholeDriver)
}

// Speed is that of the slowest of these GPUs, where 1 is full speed. It stands in for computing on them, and so does not ask NVML.
func (b Bank) Speed(uuids []string) float64 {
	paths, _ := filepath.Glob(filepath.Join(b.path(heldFolder), "*")) // the pattern is sound
	slowest := 1.0
	for _, uuid := range uuids {
		speed := 1.0
		for _, path := range paths {
			speed *= speedLeftBy(path, uuid)
		}
		slowest = min(slowest, speed)
	}
	return slowest
}

func speedLeftBy(path, uuid string) float64 {
	file, err := os.Open(path)
	if err != nil {
		return 1 // it has just been released
	}
	defer file.Close()
	held := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
	var percent float64
	var target string
	_, err = fmt.Fscanf(file, "slow %g %s", &percent, &target)
	if !held || err != nil || target != uuid {
		return 1
	}
	return percent / 100
}
