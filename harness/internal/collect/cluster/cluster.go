// Package cluster gathers evidence from a user's own Kubernetes cluster, through a kubeconfig alone.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/collect/ingest"
	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

const (
	pageSize    = 500
	requestTime = time.Minute
)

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
	return &Cluster{API: api, home: home, Thresholds: detect.DefaultThresholds()}, nil
}

// An apiResource is one kind of list. Its API paths are tried in order.
type apiResource struct {
	name        string
	apis        []string
	clusterWide bool
}

var (
	coreAPI   = []string{"/api/v1"}
	kueueAPIs = []string{"/apis/kueue.x-k8s.io/v1beta2", "/apis/kueue.x-k8s.io/v1beta1"}
)

// list returns what can be had of a resource, and whether that is all that was asked for.
func list[T metav1.Object](ctx context.Context, c *Cluster, r apiResource) (items []T, whole bool, err error) {
	for _, api := range r.apis {
		namespace := map[bool]string{false: c.Namespace}[r.clusterWide]
		items, err = pages[T](ctx, c, api, namespace, r.name)
		if apierrors.IsForbidden(err) && namespace == "" && !r.clusterWide {
			items, err = pages[T](ctx, c, api, c.home, r.name)
			if err == nil {
				c.unseen(r.name+" outside the namespace "+c.home, "not allowed to list them")
				return items, false, nil
			}
		}
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	addOn := strings.Contains(r.apis[0], ".x-k8s.io/")
	switch {
	case apierrors.IsForbidden(err):
		c.unseen(r.name, "not allowed to list them")
		return nil, false, nil
	case addOn && apierrors.IsNotFound(err): // Kueue or JobSet is not installed
		return nil, true, nil
	case addOn && (apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err)): // its webhook may be part of the incident
		c.unseen(r.name, err.Error())
		return nil, false, nil
	case apierrors.IsNotFound(err) || errors.Is(err, errNoList):
		return nil, false, fmt.Errorf("listing %s: %s does not answer as a Kubernetes API server; check the kubeconfig's server, and your login", r.name, c.API.Config.Host)
	case err != nil:
		return nil, false, fmt.Errorf("listing %s: %w", r.name, err)
	}
	return items, true, nil
}

var errNoList = errors.New("the answer is no list")

func pages[T metav1.Object](ctx context.Context, c *Cluster, api, namespace, name string) (items []T, err error) {
	if namespace != "" {
		api = path.Join(api, "namespaces", namespace)
	}
	for next := ""; ; {
		request := c.API.Core.Discovery().RESTClient().Get().AbsPath(api, name).Timeout(requestTime).
			SetHeader("Accept", "application/json").Param("limit", strconv.Itoa(pageSize))
		if next != "" {
			request.Param("continue", next)
		}
		text, err := request.DoRaw(ctx)
		if err != nil {
			return nil, err
		}
		var page struct {
			Kind     string          `json:"kind"`
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []T             `json:"items"`
		}
		if err := json.Unmarshal(text, &page); !strings.HasSuffix(page.Kind, "List") {
			return nil, errNoList
		} else if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			item.SetManagedFields(nil)
		}
		items = append(items, page.Items...)
		next = page.Metadata.Continue
		if next == "" {
			return items, nil
		}
	}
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
	var allPods, allNodes, allWorkloads bool
	var err error
	// Workloads are read before Jobs, so that a new Workload's Job cannot be missing.
	for _, read := range []func(){
		func() {
			set.Workloads, allWorkloads, err = list[*kueue.Workload](ctx, c, apiResource{name: "workloads", apis: kueueAPIs})
		},
		func() {
			set.LocalQueues, _, err = list[*kueue.LocalQueue](ctx, c, apiResource{name: "localqueues", apis: kueueAPIs})
		},
		func() {
			set.Jobs, set.AllJobs, err = list[*batchv1.Job](ctx, c, apiResource{name: "jobs", apis: []string{"/apis/batch/v1"}})
		},
		func() {
			set.JobSets, _, err = list[*jobset.JobSet](ctx, c, apiResource{name: "jobsets", apis: []string{"/apis/jobset.x-k8s.io/v1alpha2"}})
		},
		func() { set.Nodes, allNodes, err = list[*corev1.Node](ctx, c, apiResource{"nodes", coreAPI, true}) },
		func() { set.Events, _, err = list[*corev1.Event](ctx, c, apiResource{name: "events", apis: coreAPI}) },
		func() {
			in.Now = time.Now()
			set.Pods, allPods, err = list[*corev1.Pod](ctx, c, apiResource{name: "pods", apis: coreAPI})
		},
	} {
		read()
		if err != nil {
			return in, err
		}
	}
	if !allPods && !allNodes && (!allWorkloads || set.Workloads == nil) && len(set.Pods)+len(set.Workloads) == 0 {
		return in, ErrBlind
	}
	if c.Namespace != "" && allPods && len(set.Pods)+len(set.Jobs)+len(set.Workloads)+len(set.Events) == 0 {
		c.unseen("anything in the namespace "+c.Namespace, "it is empty, or its name is misspelt")
	}
	c.allPods = allPods && c.Namespace == ""
	c.readLogs(ctx, in)
	c.readNodes(ctx, in)
	ingest.Complete(set)
	return in, context.Cause(ctx)
}
