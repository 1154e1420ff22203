// Package collect gathers evidence from Kubernetes. A Collector watches one namespace and some nodes;
// package cluster takes one look at a whole cluster, with the same Resources and the same reader of logs.
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const (
	// A source that has not answered for this long has gone silent.
	staleAfter  = 10 * time.Second
	retryEvery  = time.Second
	relistEvery = 500 * time.Millisecond
	answerTime  = 5 * time.Second
	syncTime    = time.Minute
	syncEvery   = 20 * time.Millisecond
)

// Scope is what to collect, and where to send it.
type Scope struct {
	Namespace  string
	NodeLabels labels.Set
	// Nodes are read through their agents, by name.
	Nodes map[string]FactSource
	// Kinds are watched too, as unstructured objects: a namespaced kind in Namespace, and any other whole.
	Kinds []evidence.Kind
	// LogDir gets every container's whole log.
	LogDir string
	// OnObject and OnFacts hear of each change, one at a time, and must not call the collector.
	// An object of Kinds is an *unstructured.Unstructured, even if it also comes with its own type.
	OnObject func(object client.Object, deleted bool)
	OnFacts  func(node string, facts nodefacts.Facts)
}

// A Collector keeps the latest evidence.
type Collector struct {
	kube    *kube.Client
	scope   Scope
	workers sync.WaitGroup
	stop    context.CancelFunc
	// The watches have connections of their own, which can be dropped when the server has gone without closing them.
	connections *connrotation.Dialer
	dynamic     dynamic.Interface
	discovery   discovery.DiscoveryInterface
	// streams are those of Resources, in that order, and further those of Scope.Kinds.
	streams, further []*stream

	mu       sync.Mutex
	pods     map[types.UID]*corev1.Pod
	gone     []*corev1.Pod
	facts    map[string]reading
	logs     map[string]*containerLog
	refusals map[types.UID]evidence.Log
	series   series
	// api is the API server's last answer. A watch on a server that hangs looks like one with no news, so we ask it ourselves.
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
	c := &Collector{
		kube:     k,
		scope:    scope,
		pods:     map[types.UID]*corev1.Pod{},
		facts:    map[string]reading{},
		logs:     map[string]*containerLog{},
		refusals: map[types.UID]evidence.Log{},
	}
	if err := c.connect(); err != nil {
		return nil, err
	}
	c.addStreams()
	ctx, c.stop = context.WithCancel(ctx)
	for name, source := range scope.Nodes {
		c.every(ctx, retryEvery, func() { c.readFacts(ctx, name, source) })
	}
	for _, s := range slices.Concat(c.streams, c.further) {
		c.every(ctx, relistEvery, func() { c.listAndWatch(ctx, s) })
	}
	c.every(ctx, retryEvery, func() { c.ping(ctx) })
	c.every(ctx, retryEvery, func() { c.probeLogs(ctx) })
	if err := c.awaitSync(ctx); err != nil {
		c.Stop()
		return nil, fmt.Errorf("watching the API: %w", err)
	}
	return c, nil
}

func (c *Collector) connect() error {
	c.connections = connrotation.NewDialer((&net.Dialer{}).DialContext)
	config := dynamic.ConfigFor(c.kube.Config)
	config.Dial = c.connections.DialContext
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	c.dynamic, err = dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return err
	}
	// Discovery takes no context, so its client has a time limit.
	impatient := *httpClient
	impatient.Timeout = timescale.Of(answerTime)
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(c.kube.Config, &impatient)
	return err
}

func (c *Collector) addStreams() {
	for _, resource := range Resources {
		s := newStream(resource.Name)
		s.resource = resource
		if resource.Name == "nodes" {
			s.selector = c.scope.NodeLabels.String()
		}
		c.streams = append(c.streams, s)
	}
	for i, kind := range c.scope.Kinds {
		if !slices.Contains(c.scope.Kinds[:i], kind) {
			s := newStream(kind.String())
			s.kind = kind
			c.further = append(c.further, s)
		}
	}
}

func (c *Collector) awaitSync(ctx context.Context) error {
	var broken error
	err := await.Every(ctx, syncEvery, syncTime, "the first lists", func(context.Context) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		broken = c.broken
		if broken != nil {
			return nil
		}
		return c.checkAPI()
	})
	return cmp.Or(broken, err)
}

// Stop ends the collection, and closes the log files.
func (c *Collector) Stop() {
	// Under the lock, so that no handler starts a worker after this.
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.connections.CloseAll()
	c.workers.Wait()
}

// every starts a worker that does the work again and again, no more often than pace.
func (c *Collector) every(ctx context.Context, pace time.Duration, work func()) {
	c.workers.Go(func() {
		for tick := time.Tick(timescale.Of(pace)); ctx.Err() == nil; {
			work()
			select {
			case <-ctx.Done():
			case <-tick:
			}
		}
	})
}

func (c *Collector) ping(ctx context.Context) {
	err := c.discovery.RESTClient().Get().AbsPath("/livez/ping").Do(ctx).Error()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.api.err = err
	if err == nil {
		c.api.at = time.Now()
		return
	}
	c.relist(err)
	c.connections.CloseAll()
}

func (c *Collector) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.broken = cmp.Or(c.broken, err)
}

// ErrSilent marks a source that has not answered lately. It may yet.
var ErrSilent = errors.New("has not answered")

func (r reading) check(source string) error {
	if time.Since(r.at) < timescale.Of(staleAfter) {
		return nil
	}
	return errors.Join(fmt.Errorf("%s %w", source, ErrSilent), r.err)
}

// checkAPI tells whether the objects are up to date. The caller holds the lock.
func (c *Collector) checkAPI() error {
	return cmp.Or(c.api.check("the API server"), c.checkStreams())
}

// Snapshot returns the evidence now. It gives none with a gap in it, since a
// node that could not be read would look like one with nothing wrong.
func (c *Collector) Snapshot() (*evidence.Set, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.broken != nil {
		return nil, c.broken
	}
	if err := c.checkAPI(); err != nil {
		return nil, err
	}
	set := &evidence.Set{
		GonePods:      slices.Clip(c.gone),
		AllJobs:       true,
		Facts:         map[string]nodefacts.Facts{},
		Logs:          c.logSnapshot(),
		NodeStates:    slices.Clip(c.series.nodes),
		Interruptions: slices.Clip(c.series.interruptions),
	}
	for i, resource := range Resources {
		resource.AddTo(set, c.streams[i].sorted())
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

// Objects has an entry for each of Scope.Kinds, oldest first. They are as fresh as Snapshot says, and must not be changed.
func (c *Collector) Objects() evidence.Objects {
	c.mu.Lock()
	defer c.mu.Unlock()
	byKind := evidence.Objects{}
	for _, s := range c.further {
		objects := []*unstructured.Unstructured{}
		for _, object := range s.sorted() {
			objects = append(objects, object.(*unstructured.Unstructured))
		}
		byKind[s.kind] = objects
	}
	return byKind
}

// NeverServed lists those of Scope.Kinds that the API has not had at any time so far. They may be misspelt.
func (c *Collector) NeverServed() []evidence.Kind {
	c.mu.Lock()
	defer c.mu.Unlock()
	var kinds []evidence.Kind
	for _, s := range c.further {
		if !s.served {
			kinds = append(kinds, s.kind)
		}
	}
	return kinds
}

// AsOf is when the slowest source last answered.
func (c *Collector) AsOf() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	oldest := c.api.at
	for name, source := range c.scope.Nodes {
		if !source.Down() && c.facts[name].at.Before(oldest) {
			oldest = c.facts[name].at
		}
	}
	return oldest
}
