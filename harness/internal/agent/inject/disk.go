//go:build linux

package inject

import (
	"errors"
	"fmt"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

// A filler takes a file system's room with files that have no name, so the kernel gives it back when the agent ends, however that comes.
type filler struct {
	// folder is open as the container sees it. On the node's own mount it would keep kubelet from unmounting the volume.
	folder int
	files  []int
	// size is that of the first file.
	size int64
}

func fillDisk(request nodeops.FillDisk) (activeFault, error) {
	folder, err := openFolder(request.Pod, request.Path)
	if err != nil {
		return activeFault{}, fmt.Errorf("opening the folder %s: %w", request.Path, err)
	}
	mountPoint, err := smallTmpfsOf(folder)
	if err != nil {
		return activeFault{}, fmt.Errorf("%s cannot be filled: %w", request.Path, err)
	}
	f := &filler{folder: folder}
	if !request.Inodes {
		if err := f.addFile(); err != nil {
			return activeFault{}, fmt.Errorf("making a file in %s: %w", request.Path, err)
		}
		// What the workload frees is taken too.
		return activeFault{keep: f.takeSpace}, f.takeSpace()
	}
	lower := fewerInodes(mountPoint)
	entry, err := ledger(nodeops.Ledger).add(nodeops.Fault{Shell: &lower})
	if err != nil {
		return activeFault{}, err
	}
	err = runShell(lower.Inject)
	if err == nil {
		err = f.takeInodes()
	}
	if err != nil {
		return activeFault{}, errors.Join(err, entry.undo())
	}
	return activeFault{keep: f.takeInodes, release: entry.undo}, nil
}

// openFolder follows links as the container would, and so never out of it.
func openFolder(container nodeops.Pod, path string) (int, error) {
	pid, err := firstProcess(container)
	if err != nil {
		return 0, err
	}
	root, err := unix.Open(inRootOf(pid, "/"), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(root)
	return unix.Openat2(root, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT})
}

// smallTmpfsOf returns where the node has mounted the folder's file system, if that can be filled with no harm to the host.
func smallTmpfsOf(folder int) (string, error) {
	var system unix.Statfs_t
	var file unix.Stat_t
	affordable, err := affordableBytes()
	if err := errors.Join(err, unix.Fstatfs(folder, &system), unix.Fstat(folder, &file)); err != nil {
		return "", err
	}
	if err := checkFillable(system, affordable); err != nil {
		return "", err
	}
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("tmpfs"))
	if err != nil {
		return "", err
	}
	for _, mount := range mounts {
		// Of a tmpfs of the host, a node is given only a folder.
		if mount.Root == "/" && unix.Mkdev(uint32(mount.Major), uint32(mount.Minor)) == file.Dev {
			return mount.Mountpoint, nil
		}
	}
	return "", fmt.Errorf("the node did not mount this tmpfs, which may be the host's; %s", useAVolume)
}

const useAVolume = "use a volume such as `emptyDir: {medium: Memory, sizeLimit: 16Mi}`"

func checkFillable(system unix.Statfs_t, affordable int) error {
	if system.Type != unix.TMPFS_MAGIC {
		return fmt.Errorf("it is no tmpfs, so its room may be that of the host's own disk; %s", useAVolume)
	}
	// A tmpfs with no limit has no blocks.
	if system.Blocks == 0 || system.Blocks > uint64(affordable)/uint64(system.Bsize) {
		return fmt.Errorf("its tmpfs may take more than the %d MiB of memory that this host can spare; %s", affordable>>20, useAVolume)
	}
	return nil
}

func (f *filler) addFile() error {
	file, err := unix.Openat(f.folder, ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if err == nil {
		f.files = append(f.files, file)
	}
	return err
}

// takeSpace returns once the file system says that it has none.
func (f *filler) takeSpace() error {
	for {
		var system unix.Statfs_t
		if err := unix.Fstatfs(f.folder, &system); err != nil || system.Bavail == 0 {
			return err
		}
		// Half at a time, since a request fails whole if the workload takes some meanwhile.
		more := int64(max(1, system.Bavail/2)) * system.Bsize
		err := unix.Fallocate(f.files[0], 0, f.size, more)
		if err == nil {
			f.size += more
		} else if !errors.Is(err, unix.ENOSPC) && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// takeInodes returns once the file system refuses a new file.
func (f *filler) takeInodes() error {
	for {
		err := f.addFile()
		if errors.Is(err, unix.ENOSPC) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// fewerInodes leaves a tmpfs a few inodes to spare. It may have millions, which would take gigabytes of the host's memory.
// Faults on one tmpfs are equal, so the first lowers the limit and the last puts it back.
func fewerInodes(mountPoint string) nodeops.Shell {
	names := `volume='` + strings.ReplaceAll(mountPoint, `'`, `'\''`) + `'
saved=/run/wedge-inodes-$(printf %s "$volume" | md5sum | cut -c1-32)
`
	return nodeops.Shell{
		Inject: names + `exec 9>>"$saved"
flock 9
[ ! -s "$saved" ] || exit 0
stat --file-system --format %c "$volume" >&9
used=$(($(stat --file-system --format '%c - %d' "$volume")))
mount -o "remount,nr_inodes=$((used + 64))" "$volume"`,
		Undo: names + `if [ -s "$saved" ] && mountpoint -q "$volume"; then mount -o "remount,nr_inodes=$(cat "$saved")" "$volume"; fi
rm -f "$saved"`,
	}
}
