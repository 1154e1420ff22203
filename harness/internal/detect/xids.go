package detect

import "slices"

// An xidGrade says how much an XID tells of the GPU. The order is that of gravity.
type xidGrade int

const (
	// applicationXID is the program's own fault, and is raised on healthy GPUs every day.
	applicationXID xidGrade = iota
	// informationalXID needs nothing, or only a restart of the program.
	informationalXID
	// criticalXID needs a reset, a reboot or the vendor.
	criticalXID
)

const (
	fallenOffBusXID = 79
	// recoveryXID only says which recovery another error needs.
	recoveryXID = 154
)

// These follow the column "Immediate Resolution" of NVIDIA's XID catalogue, as it stood on 2025-10-29:
// https://docs.nvidia.com/deploy/xid-errors/analyzing-xid-catalog.html
var (
	// NVIDIA's device plugin passes over these too. It also passes over 109, for which the catalogue asks for a reset.
	applicationXIDs = []int{13, 31, 43, 45, 68}
	ignoredXIDs     = []int{14, 37, 38, 44, 63, 66, 67, 92, 93, 106, 107, 108, 121, 137, 141, 152, 153, 157, 160, 161}
	restartAppXIDs  = []int{
		8, 11, 25, 32, 39, 40, 41, 60, 69, 70, 71, 72, 75, 76, 77, 80, 82, 83, 84, 85, 86, 88, 89, 94, 96, 97, 98, 99,
		100, 101, 102, 103, 104, 105, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135, 139,
	}
)

// gradeOf takes 0 for no XID. One that the catalogue lacks is taken to be critical.
func gradeOf(xid int) xidGrade {
	switch {
	case xid == 0, slices.Contains(applicationXIDs, xid):
		return applicationXID
	case xid == recoveryXID, slices.Contains(ignoredXIDs, xid), slices.Contains(restartAppXIDs, xid):
		return informationalXID
	}
	return criticalXID
}
