// Package kind starts kind clusters, keeps them warm, and lends each arm a
// namespace and some nodes of its own.
package kind

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

// Time-outs, each several times what two busy cores need.
const (
	// From applying a controller to its webhook's first answer.
	startTime = 4 * time.Minute
	// For a node to boot, a pod to go, or a plugin to register.
	changeTime = 2 * time.Minute
)

// Spec is the lab that a run wants.
type Spec struct {
	Versions versions.Set
	// Checkouts are built first. Versions has the names of their images.
	Checkouts map[string]versions.Checkout
	Source    images.Source
	Additions Additions
	// Images are the user's own, for every node.
	Images []string
	// WorkloadImages are those that any of the run's arms uses.
	WorkloadImages []versions.ImageRelease
	// A new lab gets Workers; a warm one will do if it has FewestWorkers.
	Workers, FewestWorkers int
	// QuietKueue has it log only at level 0. At its default, a queue that waits under StrictFIFO writes 10 MB a minute.
	QuietKueue bool
	// Keep leaves the lab running afterwards.
	Keep bool
	// LogDir gets the logs of a lab that does not come up.
	LogDir string
}

// SpecOf is the cluster that a scenario wants, but for its size and where its images come from.
func SpecOf(wanted *scenario.KindLab) Spec {
	spec := Spec{Versions: wanted.Versions.OfCluster(), Checkouts: wanted.Checkouts, Images: slices.Clone(wanted.Images), FewestWorkers: max(int(wanted.Workers), 1)}
	if wanted.Config != nil {
		spec.Additions.Kind = wanted.Config.Cluster
	}
	spec.Additions.Install = wanted.Install
	return spec
}

// A Lab is a cluster that this process has claimed.
type Lab struct {
	*lab.Record
	Kube *kube.Client
	// Warm is set if the lab was running already.
	Warm bool

	engine    docker.Info
	store     *images.Store
	manifests images.Manifests
	additions Additions
	log       *progress.Log
	pool      *pool
	saving    sync.Mutex
	crashes   crashLog
	// stopRenewing is set in a lab with kwok.
	stopRenewing context.CancelFunc

	quietKueue     bool
	workloadImages map[versions.ImageRelease]workloadImage
}

// Open returns a warm lab that fits, or else starts one. It first removes any that a killed run left.
func Open(ctx context.Context, spec Spec, log *progress.Log) (*Lab, error) {
	l, err := reuseOrStart(ctx, spec, log)
	if err == nil && spec.Versions["kwok"] != "" {
		l.keepKwokLeases(ctx)
	}
	return l, err
}

func reuseOrStart(ctx context.Context, spec Spec, log *progress.Log) (*Lab, error) {
	l := &Lab{log: log, additions: spec.Additions, quietKueue: spec.QuietKueue}
	set, err := l.getImages(ctx, spec)
	if err != nil {
		return nil, err
	}
	if err := l.reuse(ctx, spec, set); err != nil {
		return nil, err
	}
	if l.Warm {
		if err := l.LoadImages(ctx, spec.Images); err != nil {
			return nil, errors.Join(err, l.Close(ctx))
		}
		return l, nil
	}
	wanted := lab.Record{Versions: spec.Versions, Workers: spec.Workers, Images: set, Additions: spec.Additions.Digest(), Timers: Timers(), Starting: true}
	if err := l.start(ctx, spec, wanted); err != nil {
		return nil, err
	}
	if err := l.closeOnError(ctx, spec, l.addUsersOwn(ctx, spec.Images)); err != nil {
		return nil, err
	}
	l.Kept, l.Starting = spec.Keep, false
	return l, l.Save()
}

func serves(r *lab.Record, spec Spec, set images.Set) bool {
	return reflect.DeepEqual(r.Images, set) && maps.Equal(r.Versions, spec.Versions) && r.Additions == spec.Additions.Digest() &&
		maps.Equal(r.Timers, Timers()) && r.Workers >= spec.FewestWorkers
}

func (l *Lab) reuse(ctx context.Context, spec Spec, set images.Set) error {
	if err := lab.RemoveAbandoned(ctx, l.log); err != nil {
		return err
	}
	records, err := lab.Records()
	for _, r := range records {
		if !r.Kept || r.Scheduler != "" {
			continue
		}
		if !serves(r, spec, set) {
			l.log.Say(fmt.Sprintf("the warm lab %s has other images, additions or timers, or too few workers, and is left running; `wedge lab down` removes it", r.Name))
			continue
		}
		if !r.Claim() {
			continue
		}
		l.Record = r
		problem := l.log.Do("checking the warm lab "+r.Name, func() error { return l.resume(ctx) })
		l.Warm = problem == nil
		if l.Warm {
			return nil
		}
		if ctx.Err() != nil {
			return errors.Join(context.Cause(ctx), r.Unclaim())
		}
		l.log.Say("it is broken, and is replaced: " + problem.Error())
		err = errors.Join(err, r.Remove(ctx))
	}
	return err
}

func (l *Lab) connect() (err error) {
	l.pool = newPool(l)
	l.Kube, err = kube.Connect(l.Kubeconfig())
	return err
}

func (l *Lab) resume(ctx context.Context) error {
	if err := l.connect(); err != nil {
		return err
	}
	if err := l.Kube.Ping(ctx); err != nil {
		return err
	}
	if err := l.RescueControllers(ctx); err != nil {
		return err
	}
	if err := l.sweepLeftovers(ctx); err != nil {
		return err
	}
	return l.awaitReady(ctx)
}

// discard marks the lab as one that no later run may use.
func (l *Lab) discard() error {
	l.saving.Lock()
	defer l.saving.Unlock()
	l.Kept = false
	return l.Save()
}

// Close removes the lab, unless it is kept and still clean.
func (l *Lab) Close(ctx context.Context) error {
	l.crashes.stop()
	if l.stopRenewing != nil {
		l.stopRenewing()
	}
	if l.Kept {
		reason := l.pool.usedUp()
		if reason == nil {
			return l.Unclaim()
		}
		l.log.Say(fmt.Sprintf("the warm lab %s cannot be used again: %v", l.Name, reason))
	}
	ctx, cancel := lab.CleanUpContext(ctx)
	defer cancel()
	l.Kept = false
	if err := l.log.Do("removing the lab", func() error { return l.Remove(ctx) }); err != nil {
		return fmt.Errorf("the lab %s is not removed; `wedge lab down` tries again: %w", l.Name, err)
	}
	return nil
}

// SaveLogs copies the logs of every node and component into dir, as far as they can be had.
func (l *Lab) SaveLogs(dir string) {
	_ = l.log.Do("saving the lab's logs in "+dir, func() error {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		// kind reports each thing that a broken node lacks, and saves the rest.
		_ = cluster.NewProvider(cluster.ProviderWithDocker()).CollectLogs(l.Name, dir)
		creation, _ := os.ReadFile(filepath.Join(l.Dir(), creationLog))
		return os.WriteFile(filepath.Join(dir, creationLog), creation, 0o644)
	})
}

// HowToLook tells a user how to reach a kept lab.
func (l *Lab) HowToLook() string {
	if !l.Kept {
		return ""
	}
	return fmt.Sprintf(`The lab %s is running. To look around:
  kubectl --kubeconfig %s get pods --all-namespaces
or, with no kubectl of your own:
  %s exec %s kubectl get pods --all-namespaces
The next run reuses it. To remove it:
  wedge lab down
`, l.Name, l.Kubeconfig(), l.engine.Client(), l.ControlPlane())
}
