package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// A stream keeps the objects of one kind: it lists them, watches from there, and lists again when the watch ends.
// An informer would do the same, but backs off for up to 30 seconds and never says that it has fallen behind.
type stream struct {
	name string
	// A stream of Scope.Kinds has a kind, and a resource only while the API serves it. Only its own goroutine changes that.
	kind     evidence.Kind
	resource Resource
	selector string

	// The collector's lock guards the rest.
	objects map[types.UID]client.Object
	// behind is why the objects may be out of date, or nil.
	behind error
	// served is set once a list has succeeded.
	served bool
	// restart ends the present list and watch.
	restart context.CancelFunc
}

var errNotListed = errors.New("it has not been listed yet")

func newStream(name string) *stream {
	return &stream{name: name, objects: map[types.UID]client.Object{}, behind: errNotListed, restart: func() {}}
}

// sorted lists the objects oldest first.
func (s *stream) sorted() []client.Object {
	return slices.SortedFunc(maps.Values(s.objects), func(a, b client.Object) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
}

// listAndWatch returns when the stream needs a new list.
func (c *Collector) listAndWatch(ctx context.Context, s *stream) {
	attempt, cancel := context.WithCancel(ctx)
	defer cancel()
	c.mu.Lock()
	s.restart = cancel
	c.mu.Unlock()

	listing, err := c.list(attempt, s)
	if errors.Is(err, errUnserved) {
		c.replace(ctx, attempt, s, listing)
		return
	}
	if err == nil {
		c.replace(ctx, attempt, s, listing)
		err = c.watch(ctx, attempt, s, listing)
	}
	if _, mistaken := errors.AsType[kindError](err); mistaken {
		c.fail(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if attempt.Err() == nil {
		s.behind = err
	}
}

func (c *Collector) list(ctx context.Context, s *stream) (Listing, error) {
	if s.resource.Name == "" {
		resource, err := resolve(s.kind, c.discovery)
		if err != nil {
			return Listing{}, err
		}
		s.resource = resource
	}
	listing, err := s.resource.List(ctx, c.dynamic, c.scope.Namespace, s.selector)
	if !s.resource.AddOn || !apierrors.IsNotFound(err) {
		return listing, err
	}
	if s.resource.field == nil {
		s.resource = Resource{} // its CRD may come back with another version
	}
	return listing, errUnserved
}

// replace reports what differs between the stream's objects and a new list.
func (c *Collector) replace(ctx, attempt context.Context, s *stream, listing Listing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if attempt.Err() != nil {
		return // the list may be older than the reason for the restart
	}
	listed := map[types.UID]bool{}
	for _, object := range listing.Objects {
		listed[object.GetUID()] = true
	}
	for _, object := range s.sorted() {
		if !listed[object.GetUID()] {
			c.observe(ctx, s, object, true)
		}
	}
	for _, object := range listing.Objects {
		known := s.objects[object.GetUID()]
		if known == nil || known.GetResourceVersion() != object.GetResourceVersion() {
			c.observe(ctx, s, object, false)
		}
	}
	s.behind = nil
	s.served = s.served || listing.endpoint != nil
}

// watch returns why it has ended.
func (c *Collector) watch(ctx, attempt context.Context, s *stream, listing Listing) error {
	watcher, err := listing.endpoint.Watch(attempt, metav1.ListOptions{LabelSelector: s.selector, ResourceVersion: listing.resourceVersion})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		object, err := s.resource.decode(event.Object)
		if err != nil {
			return err
		}
		c.mu.Lock()
		c.observe(ctx, s, object, event.Type == watch.Deleted)
		c.mu.Unlock()
	}
	return errors.New("its watch has ended")
}

// observe takes one change. The caller holds the lock.
func (c *Collector) observe(ctx context.Context, s *stream, object client.Object, deleted bool) {
	if ctx.Err() != nil {
		return
	}
	c.scope.OnObject(object, deleted)
	c.series.note(s.objects[object.GetUID()], object, time.Now())
	if deleted {
		delete(s.objects, object.GetUID())
	} else {
		s.objects[object.GetUID()] = object
	}
	pod, isPod := object.(*corev1.Pod)
	switch {
	case isPod && deleted:
		delete(c.pods, pod.UID)
		c.gone = append(c.gone, pod)
	case isPod:
		c.pods[pod.UID] = pod
		c.followLogs(ctx, pod)
	}
}

// relist has every stream start again. The caller holds the lock.
func (c *Collector) relist(why error) {
	for _, s := range slices.Concat(c.streams, c.further) {
		s.behind = why
		s.restart()
	}
}

// checkStreams names one that is behind. The caller holds the lock.
func (c *Collector) checkStreams() error {
	for _, s := range slices.Concat(c.streams, c.further) {
		if s.behind != nil {
			return fmt.Errorf("the watch on %s %w: %w", s.name, ErrSilent, s.behind)
		}
	}
	return nil
}
