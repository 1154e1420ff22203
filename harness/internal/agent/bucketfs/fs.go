//go:build linux

// Package bucketfs is a FUSE daemon that serves a folder, standing in for
// gcsfuse and its bucket. When told to, it hangs, delays or fails requests.
package bucketfs

import (
	"fmt"
	"os"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// Mount serves the folder bucket at mountPoint, with the faults that appear in faultFolder.
func Mount(bucket, mountPoint, faultFolder string) (*fuse.Server, error) {
	for _, dir := range []string{bucket, mountPoint, faultFolder} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
	}
	root, err := fs.NewLoopbackRoot(bucket)
	if err != nil {
		return nil, err
	}
	options := fuse.MountOptions{
		Name: "bucketfs", FsName: "bucket", AllowOther: true, DirectMountStrict: true,
		// With passthrough, reads and writes would never reach the daemon.
		DisabledCapabilities: fuse.CAP_PASSTHROUGH,
	}
	files := gated{RawFileSystem: fs.NewNodeFS(root, &fs.Options{MountOptions: options}), gate: gate(faultFolder)}
	server, err := fuse.NewServer(files, mountPoint, &options)
	if err != nil {
		return nil, fmt.Errorf("mounting %s, which needs a privileged container: %w", mountPoint, err)
	}
	go server.Serve()
	return server, server.WaitMount()
}

// gated puts the gate before the requests that a workload waits for.
type gated struct {
	fuse.RawFileSystem
	gate gate
}

func (g gated) through(operation string, serve func() fuse.Status) fuse.Status {
	if errno := g.gate.pass(operation); errno != 0 {
		return fuse.Status(errno)
	}
	return serve()
}

func (g gated) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	return g.through("lookup", func() fuse.Status { return g.RawFileSystem.Lookup(cancel, in, name, out) })
}

func (g gated) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	return g.through("getattr", func() fuse.Status { return g.RawFileSystem.GetAttr(cancel, in, out) })
}

func (g gated) StatFs(cancel <-chan struct{}, in *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	return g.through("statfs", func() fuse.Status { return g.RawFileSystem.StatFs(cancel, in, out) })
}

// Open and Create turn the page cache off, so that each read and write is a request.
func (g gated) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	defer func() { out.OpenFlags |= fuse.FOPEN_DIRECT_IO }()
	return g.through("open", func() fuse.Status { return g.RawFileSystem.Open(cancel, in, out) })
}

func (g gated) Create(cancel <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	defer func() { out.OpenFlags |= fuse.FOPEN_DIRECT_IO }()
	return g.through("open", func() fuse.Status { return g.RawFileSystem.Create(cancel, in, name, out) })
}

func (g gated) Read(cancel <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	if errno := g.gate.pass("read"); errno != 0 {
		return nil, fuse.Status(errno)
	}
	return g.RawFileSystem.Read(cancel, in, buffer)
}

// Every write comes here first; go-fuse falls back on Write only if this is not implemented.
func (g gated) Writev(cancel <-chan struct{}, in *fuse.WriteIn, data [][]byte) (uint32, fuse.Status) {
	if errno := g.gate.pass("write"); errno != 0 {
		return 0, fuse.Status(errno)
	}
	return g.RawFileSystem.Writev(cancel, in, data)
}
