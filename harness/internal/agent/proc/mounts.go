//go:build linux

package proc

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// A Mount is one in some process's view.
type Mount struct {
	nodefacts.Mount
	ID int
	// Device is the same for all mounts of one file system.
	Device int
}

var podInPath = regexp.MustCompile(`/pods/([0-9a-f-]{36})/`)

// Mounts lists the FUSE and network mounts that a process sees.
func Mounts(pid int) ([]Mount, error) {
	mounts, err := AllMounts(pid)
	return slices.DeleteFunc(mounts, func(m Mount) bool { return !m.Remote() }), err
}

// AllMounts lists those of any type.
func AllMounts(pid int) ([]Mount, error) {
	file, err := os.Open(fmt.Sprintf("/proc/%d/mountinfo", pid))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	infos, err := mountinfo.GetMountsFromReader(file, func(m *mountinfo.Info) (skip, stop bool) {
		// A rootless engine serves the root, and files of the host, through FUSE.
		return m.FSType == "fuse.fuse-overlayfs", false
	})
	mounts := make([]Mount, len(infos))
	for i, info := range infos {
		m := Mount{ID: info.ID, Device: info.Major<<20 | info.Minor}
		m.Path, m.Type, m.State = info.Mountpoint, info.FSType, nodefacts.Unknown
		if nodefacts.IsFUSE(m.Type) {
			m.Connection = m.Device
		}
		if match := podInPath.FindStringSubmatch(m.Path); match != nil {
			m.PodUID = match[1]
		}
		mounts[i] = m
	}
	return mounts, err
}

const connections = "/sys/fs/fuse/connections"

// MountConnections makes FUSE's control files appear, where systemd has not.
func MountConnections() error {
	if mounted, _ := mountinfo.Mounted(connections); mounted {
		return nil
	}
	if err := unix.Mount("fusectl", connections, "fusectl", 0, ""); err != nil {
		return fmt.Errorf("mounting %s: %w", connections, err)
	}
	return nil
}

// ConnectionFile returns a control file of a FUSE connection. The folder lists
// the host's connections too, so an id must come from a mount that is ours.
func ConnectionFile(id int, name string) string {
	return fmt.Sprintf("%s/%d/%s", connections, id, name)
}

// Waiting counts a FUSE connection's unanswered requests.
func Waiting(id int) int {
	text, _ := os.ReadFile(ConnectionFile(id, "waiting")) // the connection may have ended
	count, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return count
}
