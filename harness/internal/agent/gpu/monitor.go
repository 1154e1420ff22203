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
		if err := m.refresh(i, &gpus[i]); err != nil {
			return nil, err
		}
	}
	for {
		event, code := m.events.Wait(0)
		if code == nvml.ERROR_TIMEOUT || code == nvml.ERROR_GPU_IS_LOST {
			break
		}
		if code != nvml.SUCCESS {
			return nil, failed("events", code)
		}
		if i, code := event.Device.GetIndex(); code == nvml.SUCCESS && i < count {
			gpus[i].XIDs = append(slices.Clip(gpus[i].XIDs), int(event.EventData))
		}
	}
	m.last = gpus
	return slices.Clone(gpus), nil
}

func (m *Monitor) refresh(index int, gpu *nodefacts.GPU) error {
	before := *gpu
	gpu.Index, gpu.Processes = index, nil
	code := m.query(gpu)
	gpu.Lost = code == nvml.ERROR_GPU_IS_LOST
	switch {
	case gpu.Lost:
		gpu.Recovery = nodefacts.NeedsReboot
	case code != nvml.SUCCESS:
		return failed(fmt.Sprintf("GPU %d", index), code)
	case before.UUID != gpu.UUID || before.Broken() && !gpu.Broken():
		gpu.XIDs = nil
	}
	return nil
}

func (m *Monitor) query(gpu *nodefacts.GPU) nvml.Return {
	device, code := nvml.DeviceGetHandleByIndex(gpu.Index)
	if code != nvml.SUCCESS {
		return code
	}
	uuid, uuidCode := device.GetUUID()
	name, nameCode := device.GetName()
	memory, memoryCode := device.GetMemoryInfo()
	processes, processCode := device.GetComputeRunningProcesses()
	ecc, eccCode := device.GetTotalEccErrors(nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.VOLATILE_ECC)
	recovery := []nvml.FieldValue{{FieldId: nvml.FI_DEV_GET_GPU_RECOVERY_ACTION}}
	for _, code := range []nvml.Return{uuidCode, nameCode, memoryCode, processCode, eccCode,
		device.GetFieldValues(recovery), device.RegisterEvents(nvml.EventTypeXidCriticalError, m.events)} {
		if code != nvml.SUCCESS && code != nvml.ERROR_NOT_SUPPORTED {
			return code
		}
	}
	gpu.UUID, gpu.Name, gpu.MemoryMiB, gpu.ECCErrors = uuid, name, memory.Total>>20, ecc
	gpu.Recovery = recoveryFor(recovery[0])
	for _, p := range processes {
		gpu.Processes = append(gpu.Processes, nodefacts.GPUProcess{PID: int(p.Pid)})
	}
	return nvml.SUCCESS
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
