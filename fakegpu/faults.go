package fakegpu

import (
	"fmt"
	"slices"
)

// Values of NVML's event types, recovery actions and return codes.
const (
	eventDoubleBitECC = 0x2
	eventXID          = 0x8

	recoverByReset  = 1
	recoverByReboot = 2

	errorGPUIsLost     = 15
	errorResetRequired = 16
)

const (
	xidDoubleBitECC = 48
	xidOffTheBus    = 79
)

// These XIDs blame the application and leave the GPU as it was.
var applicationXIDs = []int{13, 31, 43, 45, 68, 109}

// RaiseXID sends an XID event to every process that waits for one. Unless the
// XID blames the application, the GPU stays broken until Reset, or for XID 79
// until the next Install.
func (b Bank) RaiseXID(index, xid int) error {
	err := b.update(index, func(d *device) error {
		switch {
		case xid == xidOffTheBus:
			d.failure = errorGPUIsLost
			d.recovery = recoverByReboot
		case !slices.Contains(applicationXIDs, xid):
			d.recovery = max(d.recovery, recoverByReset)
		}
		if xid == xidDoubleBitECC {
			d.eccErrors++
		}
		return nil
	})
	if err != nil {
		return err
	}
	events := fmt.Sprintln(index, eventXID, xid)
	if xid == xidDoubleBitECC {
		events += fmt.Sprintln(index, eventDoubleBitECC, 0)
	}
	return b.appendTo("events", events)
}

// FailWith has NVML answer every query of the GPU with a return code, such as
// 16 (it requires a reset) or 999 (an unknown error, as lost GPUs often give).
// Reset cures 16, and only the next Install any other.
func (b Bank) FailWith(index, code int) error {
	if code <= 0 {
		return fmt.Errorf("%d is no error code of NVML: they start at 1", code)
	}
	return b.update(index, func(d *device) error {
		d.failure = code
		return nil
	})
}

// Reset does what `nvidia-smi --gpu-reset` does, and like it refuses a GPU
// that is in use or has left the bus.
func (b Bank) Reset(index int) error {
	return b.update(index, func(d *device) error {
		if d.failure != 0 && d.failure != errorResetRequired {
			return fmt.Errorf("GPU %d has fallen off the bus: only a reboot brings it back", index)
		}
		if err := b.checkIdle(d.uuid); err != nil {
			return fmt.Errorf("GPU %d: %w", index, err)
		}
		d.failure = 0
		d.recovery = 0
		d.eccErrors = 0
		return nil
	})
}
