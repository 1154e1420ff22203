package kind

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/saved"
	"github.com/wedge/wedge/harness/internal/util/home"
)

// packNode writes what kind, kubeadm and Wedge have set up on a node. While etcd is stopped, its files are as after a crash, which it survives.
const packNode = `cd /
pkill -STOP --exact etcd || true
trap 'pkill -CONT --exact etcd || true' EXIT
shopt -s nullglob
tar --create --use-compress-program="gzip --fast" etc/kubernetes etc/cni/net.d etc/containerd/config.toml kind/kubeadm.conf \
  var/lib/kubelet/{*.yaml,*.env,pki} var/lib/etc[d]`

// programDigest stands for the code that sets a lab up.
var programDigest = sync.OnceValues(func() ([]byte, error) {
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer program.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, program)
	return hash.Sum(nil), err
})

// savedKey is the same for two labs that would come up alike. It has Wedge's folder too, since only there is a lab's name locked.
func (l *Lab) savedKey(wanted lab.Record) (string, error) {
	folder, folderErr := home.Dir("labs")
	program, programErr := programDigest()
	record, recordErr := json.Marshal(wanted)
	engine, engineErr := json.Marshal(l.engine)
	text := slices.Concat([]byte(folder), program, record, engine, fmt.Append(nil, l.quietKueue))
	return fmt.Sprintf("%.12x", sha256.Sum256(text)), errors.Join(folderErr, programErr, recordErr, engineErr)
}

// saveForLater comes before any arm, so that nothing of a run is saved.
func (l *Lab) saveForLater(ctx context.Context, key string) error {
	subnet, err := l.subnet(ctx)
	if err != nil {
		return err
	}
	kept := saved.Lab{Name: l.Name, Key: key, Subnet: subnet}
	for _, name := range append([]string{l.ControlPlane()}, l.WorkerNames()...) {
		node, err := saved.Inspect(ctx, name, l.Name)
		if err != nil {
			return err
		}
		// Only kubeadm reads that folder, and it goes with this lab.
		node.Flags = slices.DeleteFunc(node.Flags, func(flag string) bool { return strings.Contains(flag, ":"+patchFolder) })
		kept.Nodes = append(kept.Nodes, node)
	}
	return saved.Save(kept, func(kept saved.Lab) error {
		var group errgroup.Group
		for _, node := range kept.Nodes {
			group.Go(func() error { return packInto(ctx, node.Name, kept.Files(node.Name)) })
		}
		return group.Wait()
	})
}

func packInto(ctx context.Context, node, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	cmd := docker.Exec(node, "bash", "-ec", packNode)
	cmd.Stdout = file
	return errors.Join(cmd.Do(ctx), file.Close())
}
