// Package cluster gathers evidence from a user's own Kubernetes cluster, through a kubeconfig alone.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/collect/ingest"
	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

const requestTime = time.Minute

// A Cluster is read as far as its credentials allow.
type Cluster struct {
	// Namespace, if set, is the only one to look at.
	Namespace  string
	Thresholds detect.Thresholds
	// Agents, if set, reads nodes and acts on them.
	Agents *Agents
	// API is the connection.
	API *kube.Client
	// Unseen says what the last Read could not see.
	Unseen []string

	dynamic dynamic.Interface
	// home is the context's namespace, to which a user without cluster-wide rights is usually confined.
	home string
	// allPods is set if the last Read saw the pods of every namespace.
	allPods bool
}

// Connect does not call the server yet. An empty context is the file's current one.
func Connect(kubeconfig, context string) (*Cluster, error) {
	api, home, err := kube.ConnectAs(kubeconfig, context)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig %s: %w", kubeconfig, err)
	}
	lists, err := dynamic.NewForConfig(api.Config)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig %s: %w", kubeconfig, err)
	}
	return &Cluster{API: api, dynamic: lists, home: home, Thresholds: detect.DefaultThresholds()}, nil
}

// list returns what can be had of a resource, and whether that is all that was asked for.
func (c *Cluster) list(ctx context.Context, r collect.Resource) (objects []client.Object, whole bool, err error) {
	listing, err := r.List(ctx, c.dynamic, c.Namespace, "")
	if apierrors.IsForbidden(err) && c.Namespace == "" && !r.ClusterWide {
		listing, err = r.List(ctx, c.dynamic, c.home, "")
		if err == nil {
			c.unseen(r.Name+" outside the namespace "+c.home, "not allowed to list them")
			return listing.Objects, false, nil
		}
	}
	_, unreachable := errors.AsType[net.Error](err)
	_, isStatus := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		return listing.Objects, true, nil
	case apierrors.IsForbidden(err):
		c.unseen(r.Name, "not allowed to list them")
		return nil, false, nil
	case r.AddOn && apierrors.IsNotFound(err): // it is not installed
		return nil, true, nil
	case r.AddOn && (apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err)): // its webhook may be part of the incident
		c.unseen(r.Name, err.Error())
		return nil, false, nil
	case ctx.Err() != nil || unreachable || isStatus && !apierrors.IsNotFound(err):
		return nil, false, fmt.Errorf("listing %s: %w", r.Name, err)
	}
	return nil, false, fmt.Errorf("listing %s: %s does not answer as a Kubernetes API server; check the kubeconfig's server, and your login (%.200s)",
		r.Name, c.API.Config.Host, err.Error())
}

func (c *Cluster) unseen(what, why string) {
	if line := "could not see " + what + ": " + why; !slices.Contains(c.Unseen, line) {
		c.Unseen = append(c.Unseen, line)
	}
}

// ErrBlind means that the credentials allow nothing that a detector needs.
var ErrBlind = errors.New("these credentials may list neither pods, nodes nor workloads; `wedge diagnose --print-rbac` prints a ClusterRole to bind")

// Read gathers evidence. Unless Agents is set, it only gets and lists.
func (c *Cluster) Read(ctx context.Context) (detect.Input, error) {
	c.Unseen = nil
	set := &evidence.Set{}
	in := detect.Input{Set: set, Thresholds: c.Thresholds}
	whole := map[string]bool{}
	for _, resource := range collect.Resources {
		in.Now = time.Now() // in the end, just before the pods were listed
		objects, all, err := c.list(ctx, resource)
		if err != nil {
			return in, err
		}
		resource.AddTo(set, objects)
		whole[resource.Name] = all
	}
	set.AllJobs = whole["jobs"]
	if !whole["pods"] && !whole["nodes"] && len(set.Pods)+len(set.Workloads) == 0 {
		return in, ErrBlind
	}
	if c.Namespace != "" && whole["pods"] && len(set.Pods)+len(set.Jobs)+len(set.Workloads)+len(set.Events) == 0 {
		c.unseen("anything in the namespace "+c.Namespace, "it is empty, or its name is misspelt")
	}
	c.allPods = whole["pods"] && c.Namespace == ""
	c.readLogs(ctx, in)
	c.readNodes(ctx, in)
	ingest.Complete(set)
	return in, context.Cause(ctx)
}
