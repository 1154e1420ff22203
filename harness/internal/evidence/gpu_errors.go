package evidence

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// A GPUError is a report of a GPU's trouble. NVML, the kernel, the device plugin and a Node's status all give this record.
type GPUError struct {
	Remark
	// File is set if the node is not known. Errors of two files may then be of two nodes.
	File string `json:"file,omitempty"`
	// Device is an index, a PCI address or a UUID, or empty. UUID is set beside an index.
	Device string `json:"device,omitempty"`
	UUID   string `json:"uuid,omitempty"`
	XID    int    `json:"xid,omitempty"`
	// NonFatal is set if the driver says so, as it does with NVLink's XIDs.
	NonFatal bool `json:"nonFatal,omitempty"`
	// SXID is a fatal error of an NVSwitch.
	SXID int `json:"sxid,omitempty"`
	// Lost is set if it does not answer, and Withdrawn if the device plugin no longer offers it.
	Lost      bool `json:"lost,omitempty"`
	Withdrawn bool `json:"withdrawn,omitempty"`
	// NoneOffered is set if the node offers none of its GPUs.
	NoneOffered bool `json:"noneOffered,omitempty"`
	// Recovery is what the driver says that it needs.
	Recovery nodefacts.Recovery `json:"recovery,omitempty"`
	// Current is set if this is the GPU's state now, and not a line of a log.
	Current bool `json:"current,omitempty"`
}

// AllGPUErrors lists what NVML reports, and then the recorded errors.
// A recorded error of a GPU that NVML reports broken is filed under NVML's name for that GPU.
func (s *Set) AllGPUErrors() (all []GPUError) {
	brokenIndex := map[string]string{}
	for _, node := range slices.Sorted(maps.Keys(s.Facts)) {
		for _, gpu := range s.Facts[node].GPUs {
			all = append(all, errorsOf(node, gpu)...)
			if gpu.Broken() && gpu.UUID != "" {
				brokenIndex[node+"/"+gpu.UUID] = strconv.Itoa(gpu.Index)
			}
		}
	}
	for _, e := range s.GPUErrors {
		if index, broken := brokenIndex[e.Node+"/"+e.Device]; broken {
			e.UUID = e.Device
			e.Device = index
		}
		all = append(all, e)
	}
	return all
}

// errorsOf gives one record for each XID, the latest first, or one without an XID for a GPU that broke before anyone listened.
func errorsOf(node string, gpu nodefacts.GPU) (errors []GPUError) {
	if !gpu.Broken() && len(gpu.XIDs) == 0 {
		return nil
	}
	text := fmt.Sprintf("%s: XIDs %v, %d uncorrected ECC errors, lost %t, recovery action %q", gpu.UUID, gpu.XIDs, gpu.ECCErrors, gpu.Lost, gpu.Recovery)
	e := GPUError{
		Remark:   Remark{Node: node, Source: "NVML on " + node, Text: text},
		Device:   strconv.Itoa(gpu.Index),
		UUID:     gpu.UUID,
		Lost:     gpu.Lost,
		Recovery: gpu.Recovery,
		Current:  true,
	}
	if len(gpu.XIDs) == 0 {
		return []GPUError{e}
	}
	for _, xid := range slices.Backward(gpu.XIDs) {
		e.XID = xid
		errors = append(errors, e)
	}
	return errors
}
