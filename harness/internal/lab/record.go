package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/home"
)

const (
	kindClusterLabel = "io.x-k8s.kind.cluster"
	// Label marks, with a lab's name, what Wedge itself creates for it.
	Label      = "wedge.lab"
	recordFile = "lab.json"
)

// A Record is written before anything of a lab exists, so that whatever a
// killed run leaves can be found. Wedge removes nothing that has no record.
type Record struct {
	// Name is that of the kind cluster, its network and its volume.
	Name string `json:"name"`
	// Scheduler is slurm or condor, or empty for a kind cluster.
	Scheduler string       `json:"scheduler,omitempty"`
	Versions  versions.Set `json:"versions"`
	Workers   int          `json:"workers"`
	Images    images.Set   `json:"images"`
	// Additions is their digest.
	Additions string `json:"additions,omitempty"`
	// Timers are those that it was started with, which depend on the time scale and on the release.
	Timers map[string]string `json:"timers,omitempty"`
	// Starting is set until all of a kind lab's containers exist.
	Starting bool `json:"starting,omitempty"`
	// Kept labs came up whole, and outlive the command that started them.
	Kept bool `json:"kept"`

	dir  string
	lock *flock.Flock
}

// RandomName is fit for a container and for a Kubernetes object.
func RandomName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:6]) }

// Kubeconfig is the lab's own file.
func (r *Record) Kubeconfig() string { return filepath.Join(r.dir, "kubeconfig") }

// ControlPlane is the name of that node and its container.
func (r *Record) ControlPlane() string {
	if r.Scheduler != "" {
		return r.Name + "-controller"
	}
	return r.Name + "-control-plane"
}

// WorkerNames are those that kind gives.
func (r *Record) WorkerNames() []string {
	names := []string{r.Name + "-worker"}
	for i := 2; i <= r.Workers; i++ {
		names = append(names, fmt.Sprintf("%s-worker%d", r.Name, i))
	}
	return names
}

// Dir is the lab's own folder, which goes with it.
func (r *Record) Dir() string { return r.dir }

func (r *Record) place(labs string) {
	r.dir = filepath.Join(labs, r.Name)
	r.lock = flock.New(filepath.Join(r.dir, "lock"))
}

// NewRecord claims a new lab, and names it unless it has a name. If another has that name, the error is fs.ErrExist.
func NewRecord(r Record) (*Record, error) {
	labs, err := home.Dir("labs")
	if err != nil {
		return nil, err
	}
	r.Name = cmp.Or(r.Name, RandomName("wedge-"))
	r.place(labs)
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		return nil, err
	}
	if err := r.lock.Lock(); err != nil {
		return nil, err
	}
	if err := r.Save(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.dir), r.Unclaim())
	}
	return &r, nil
}

// Save writes the record whole, or not at all.
func (r *Record) Save() error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(r.dir, recordFile)
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Records lists the labs that this user has started and not removed.
func Records() ([]*Record, error) {
	labs, err := home.Dir("labs")
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(labs, "wedge-*", recordFile))
	var records []*Record
	for _, path := range paths {
		r := &Record{Name: filepath.Base(filepath.Dir(path))}
		r.place(labs)
		r.load()
		records = append(records, r)
	}
	return records, err
}

// load treats a record that cannot be read as an abandoned lab's: its folder's name is enough to remove it.
func (r *Record) load() {
	var saved Record
	if text, err := os.ReadFile(filepath.Join(r.dir, recordFile)); err != nil || json.Unmarshal(text, &saved) != nil {
		saved = Record{}
	}
	saved.Name, saved.dir, saved.lock = r.Name, r.dir, r.lock
	*r = saved
}

// Claim takes the lab for this process, unless another has it. The kernel drops the claim of a process that is killed.
func (r *Record) Claim() bool {
	if got, err := r.lock.TryLock(); !got || err != nil {
		return false
	}
	r.load() // its last holder may have finished it since it was listed
	return true
}

// Unclaim lets other runs use the lab.
func (r *Record) Unclaim() error { return r.lock.Unlock() }

// Running tells whether the lab's control plane is up.
func (r *Record) Running(ctx context.Context) bool { return docker.Runs(ctx, r.ControlPlane()) }

// Keep has the lab outlive this process.
func (r *Record) Keep() error {
	r.Kept = true
	return r.Save()
}
