// Package collect gathers evidence from a live cluster, for one namespace and some nodes.
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const (
	// A source that has not answered for this long has gone silent.
	staleAfter = 10 * time.Second
	retryEvery = time.Second
	syncTime   = time.Minute
)

// Scope is what to collect, and where to send it.
type Scope struct {
	Namespace  string
	NodeLabels labels.Set
	// Nodes are read through their agents, by name.
	Nodes map[string]FactSource
	// LogDir gets every container's whole log.
	LogDir string
	// OnObject and OnFacts hear of each change.
	OnObject func(object client.Object, deleted bool)
	OnFacts  func(node string, facts nodefacts.Facts)
}

// A Collector keeps the latest evidence.
type Collector struct {
	kube    *kube.Client
	scope   Scope
	workers sync.WaitGroup
	stop    context.CancelFunc

	mu       sync.Mutex
	objects  map[types.UID]client.Object
	gone     []*corev1.Pod
	facts    map[string]reading
	logs     map[string]*containerLog
	refusals map[types.UID]refusal
	series   series
	// api is the API server's last answer. Informers retry in silence, so we ask it ourselves.
	api    reading
	broken error
}

// A reading is a source's last answer, and its last failure.
type reading struct {
	at    time.Time
	facts nodefacts.Facts
	err   error
}

// Start returns once the collector has caught up with the API.
func Start(ctx context.Context, k *kube.Client, scope Scope) (*Collector, error) {
	c := &Collector{kube: k, scope: scope, objects: map[types.UID]client.Object{}, facts: map[string]reading{},
		logs: map[string]*containerLog{}, refusals: map[types.UID]refusal{}}
	ctx, c.stop = context.WithCancel(ctx)
	for name, source := range scope.Nodes {
		c.workers.Go(func() { c.every(ctx, func() { c.readFacts(ctx, name, source) }) })
	}
	c.workers.Go(func() { c.every(ctx, func() { c.ping(ctx) }) })
	c.workers.Go(func() { c.every(ctx, func() { c.probeLogs(ctx) }) })
	if err := c.watchObjects(ctx); err != nil {
		c.Stop()
		return nil, fmt.Errorf("watching the API: %w", err)
	}
	return c, nil
}

// Stop ends the collection, and closes the log files.
func (c *Collector) Stop() {
	// Under the lock, so that no handler starts a worker after this.
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.workers.Wait()
}

func (c *Collector) every(ctx context.Context, work func()) {
	for tick := time.Tick(timescale.Of(retryEvery)); ctx.Err() == nil; {
		work()
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}

func (c *Collector) ping(ctx context.Context) {
	err := c.kube.Ping(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.api.err = err
	if err == nil {
		c.api.at = time.Now()
	}
}

func (c *Collector) watchObjects(ctx context.Context) error {
	informers, err := cache.New(c.kube.Config, cache.Options{
		Scheme: kube.Scheme, Mapper: c.kube.RESTMapper(), DefaultTransform: cache.TransformStripManagedFields(),
		DefaultNamespaces: map[string]cache.Config{c.scope.Namespace: {}},
		ByObject:          map[client.Object]cache.ByObject{&corev1.Node{}: {Label: c.scope.NodeLabels.AsSelector()}},
	})
	if err != nil {
		return err
	}
	var synced []toolscache.InformerSynced
	for _, kind := range []client.Object{&corev1.Pod{}, &corev1.Node{}, &corev1.Event{}, &batchv1.Job{}, &jobset.JobSet{}, &kueue.Workload{}, &kueue.LocalQueue{}} {
		informer, err := informers.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		handler, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { c.observe(ctx, object, false) },
			UpdateFunc: func(_, object any) { c.observe(ctx, object, false) },
			DeleteFunc: func(object any) { c.observe(ctx, object, true) },
		})
		if err != nil {
			return err
		}
		synced = append(synced, handler.HasSynced)
	}
	c.workers.Go(func() { c.fail(informers.Start(ctx)) })
	bounded, cancel := context.WithTimeout(ctx, timescale.Of(syncTime))
	defer cancel()
	if !toolscache.WaitForCacheSync(bounded.Done(), synced...) {
		return context.Cause(bounded)
	}
	return nil
}

func (c *Collector) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.broken = cmp.Or(c.broken, err)
}

func (c *Collector) observe(ctx context.Context, item any, deleted bool) {
	if missed, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
		item = missed.Obj
	}
	object, ok := item.(client.Object)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !ok || ctx.Err() != nil {
		return
	}
	c.scope.OnObject(object, deleted)
	c.series.note(c.objects[object.GetUID()], object, time.Now())
	c.objects[object.GetUID()] = object
	pod, isPod := object.(*corev1.Pod)
	if isPod && !deleted {
		c.followLogs(ctx, pod)
	}
	if deleted {
		delete(c.objects, object.GetUID())
		if isPod {
			c.gone = append(c.gone, pod)
		}
	}
}

// ErrSilent marks a source that has not answered lately. It may yet.
var ErrSilent = errors.New("has not answered")

func (r reading) check(source string) error {
	if time.Since(r.at) < timescale.Of(staleAfter) {
		return nil
	}
	return errors.Join(fmt.Errorf("%s %w", source, ErrSilent), r.err)
}

// Snapshot returns the evidence now. It gives none with a gap in it, since a
// node that could not be read would look like one with nothing wrong.
func (c *Collector) Snapshot() (*evidence.Set, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmp.Or(c.broken, c.api.check("the API server")); err != nil {
		return nil, err
	}
	set := &evidence.Set{
		Pods: all[*corev1.Pod](c), GonePods: slices.Clip(c.gone), Jobs: all[*batchv1.Job](c), JobSets: all[*jobset.JobSet](c),
		Workloads: all[*kueue.Workload](c), LocalQueues: all[*kueue.LocalQueue](c), Events: all[*corev1.Event](c), Nodes: all[*corev1.Node](c),
		AllJobs: true, Facts: map[string]nodefacts.Facts{}, Logs: c.logSnapshot(),
		NodeStates: slices.Clip(c.series.nodes), Interruptions: slices.Clip(c.series.interruptions),
	}
	for name, source := range c.scope.Nodes {
		if source.Down() {
			continue
		}
		if err := c.facts[name].check("the agent on " + name); err != nil {
			return nil, err
		}
		if set.Node(name) == nil {
			return nil, fmt.Errorf("the watch on %s %w", name, ErrSilent)
		}
		set.Facts[name] = c.facts[name].facts
	}
	return set, nil
}

// all lists the objects of one type, oldest first.
func all[T client.Object](c *Collector) (objects []T) {
	for object := range maps.Values(c.objects) {
		if typed, ok := object.(T); ok {
			objects = append(objects, typed)
		}
	}
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}
