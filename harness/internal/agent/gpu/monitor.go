//go:build linux && cgo

// Package gpu reads GPUs through go-nvml, as it would read real ones.
package gpu

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// A Monitor reads the health of all GPUs, and remembers their XIDs.
type Monitor struct {
	events nvml.EventSet
	// last keeps the identity of a GPU that can no longer be asked for it.
	last []nodefacts.GPU
}

func failed(call string, code nvml.Return) error { return fmt.Errorf("NVML %s: %w", call, code) }

// Open loads libnvidia-ml.so.1 for the life of the process.
func Open() (*Monitor, error) {
	if code := nvml.Init(); code != nvml.SUCCESS {
		return nil, failed("init", code)
	}
	events, code := nvml.EventSetCreate()
	if code != nvml.SUCCESS {
		return nil, failed("event set", code)
	}
	return &Monitor{events: events}, nil
}

// Read returns every GPU's present state.
func (m *Monitor) Read() ([]nodefacts.GPU, error) {
	count, code := nvml.DeviceGetCount()
	if code != nvml.SUCCESS {
		return nil, failed("device count", code)
	}
	gpus := make([]nodefacts.GPU, count)
	copy(gpus, m.last)
	for i := range gpus {
		m.refresh(i, &gpus[i])
	}
	m.takeEvents(gpus)
	m.last = gpus
	return slices.Clone(gpus), nil
}

// takeEvents adds the XIDs that have come since the last call.
func (m *Monitor) takeEvents(gpus []nodefacts.GPU) {
	for {
		// With no event left it times out. A broken GPU can make it fail otherwise, and refresh has seen that GPU.
		event, code := m.events.Wait(0)
		if code != nvml.SUCCESS {
			return
		}
		if i, code := event.Device.GetIndex(); code == nvml.SUCCESS && i < len(gpus) {
			gpus[i].XIDs = append(slices.Clip(gpus[i].XIDs), int(event.EventData))
		}
	}
}

// refresh records a failure with its GPU, so that one GPU cannot hide the others.
func (m *Monitor) refresh(index int, gpu *nodefacts.GPU) {
	before := *gpu
	gpu.Index = index
	gpu.Processes = nil
	gpu.Error = ""
	device, code := identify(gpu)
	// A GPU that has left the bus often answers even these first questions with an unknown error.
	likelyLost := code == nvml.ERROR_UNKNOWN
	if code == nvml.SUCCESS {
		code = m.examine(device, gpu)
	}
	gpu.Lost = likelyLost || code == nvml.ERROR_GPU_IS_LOST
	switch {
	case gpu.Lost:
		gpu.Recovery = nodefacts.NeedsReboot
	case code == nvml.ERROR_RESET_REQUIRED:
		gpu.Recovery = nodefacts.NeedsReset
	case code == nvml.SUCCESS && (before.UUID != gpu.UUID || before.Broken() && !gpu.Broken()):
		gpu.XIDs = nil
	}
	if code != nvml.SUCCESS {
		gpu.Error = fmt.Sprintf("%v (%d)", code, int32(code))
	}
}

func firstFailure(codes ...nvml.Return) nvml.Return {
	for _, code := range codes {
		if code != nvml.SUCCESS && code != nvml.ERROR_NOT_SUPPORTED {
			return code
		}
	}
	return nvml.SUCCESS
}

func identify(gpu *nodefacts.GPU) (nvml.Device, nvml.Return) {
	device, code := nvml.DeviceGetHandleByIndex(gpu.Index)
	if code != nvml.SUCCESS {
		return nil, code
	}
	uuid, uuidCode := device.GetUUID()
	name, nameCode := device.GetName()
	memory, memoryCode := device.GetMemoryInfo()
	code = firstFailure(uuidCode, nameCode, memoryCode)
	if code == nvml.SUCCESS {
		gpu.UUID = uuid
		gpu.Name = name
		gpu.MemoryMiB = memory.Total >> 20
	}
	return device, code
}

func (m *Monitor) examine(device nvml.Device, gpu *nodefacts.GPU) nvml.Return {
	recovery := []nvml.FieldValue{{FieldId: nvml.FI_DEV_GET_GPU_RECOVERY_ACTION}}
	recoveryCode := device.GetFieldValues(recovery)
	if firstFailure(recoveryCode) == nvml.SUCCESS {
		gpu.Recovery = recoveryFor(recovery[0])
	}
	ecc, eccCode := device.GetTotalEccErrors(nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.VOLATILE_ECC)
	gpu.ECCErrors = ecc
	processes, processCode := device.GetComputeRunningProcesses()
	for _, p := range processes {
		gpu.Processes = append(gpu.Processes, nodefacts.GPUProcess{PID: int(p.Pid)})
	}
	eventCode := device.RegisterEvents(nvml.EventTypeXidCriticalError, m.events)
	return firstFailure(recoveryCode, eccCode, processCode, eventCode)
}

func recoveryFor(field nvml.FieldValue) nodefacts.Recovery {
	if nvml.Return(field.NvmlReturn) != nvml.SUCCESS {
		return nodefacts.NeedsNothing
	}
	switch nvml.DeviceGpuRecoveryAction(binary.NativeEndian.Uint32(field.Value[:])) {
	case nvml.GPU_RECOVERY_ACTION_NONE:
		return nodefacts.NeedsNothing
	case nvml.GPU_RECOVERY_ACTION_NODE_REBOOT, nvml.GPU_RECOVERY_ACTION_SYSTEM_REBOOT:
		return nodefacts.NeedsReboot
	default:
		return nodefacts.NeedsReset
	}
}
