// Package kube talks to one Kubernetes API server.
package kube

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const dialTime = 5 * time.Second

// Scheme knows the types of Kubernetes, Kueue and JobSet.
var Scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(errors.Join(scheme.AddToScheme(s), kueue.AddToScheme(s), jobset.AddToScheme(s)))
	return s
}()

// A Client is connected through one kubeconfig file. It never reads the user's.
type Client struct {
	client.Client
	Core   kubernetes.Interface
	Config *rest.Config
}

// hushControllerRuntime has no effect if our caller has set a logger. Two calls of SetLogger at once would race.
var hushControllerRuntime = sync.OnceFunc(func() { ctrllog.SetLogger(logr.Discard()) })

// Connect does not call the server yet.
func Connect(kubeconfig string) (*Client, error) {
	c, _, err := ConnectAs(kubeconfig, "")
	return c, err
}

// ConnectAs uses a context of the file, or with none its current one, and returns that context's namespace.
func ConnectAs(kubeconfig, context string) (c *Client, namespace string, err error) {
	hushControllerRuntime()
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil, "", err
	}
	chosen := clientcmd.NewNonInteractiveClientConfig(*file, context, &clientcmd.ConfigOverrides{}, nil)
	c = &Client{}
	c.Config, err = chosen.ClientConfig()
	if err != nil {
		return nil, "", err
	}
	namespace, _, err = chosen.Namespace()
	if err != nil {
		return nil, "", err
	}
	c.Config.QPS = -1
	c.Config.WarningHandler = rest.NoWarnings{}
	c.Core, err = kubernetes.NewForConfig(c.Config)
	if err != nil {
		return nil, "", err
	}
	c.Client, err = client.New(c.Config, client.Options{Scheme: Scheme})
	return c, namespace, err
}

// Hush keeps client-go's logs from garbling the progress lines; its errors reach us as values.
func Hush() { klog.SetLogger(logr.Discard()) }

// Ping tells whether the server answers.
func (c *Client) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timescale.Of(dialTime))
	defer cancel()
	return c.Core.Discovery().RESTClient().Get().AbsPath("/livez/ping").Do(ctx).Error()
}

// Parse reads YAML documents, or one of JSON.
func Parse(text []byte) (objects []*unstructured.Unstructured, err error) {
	for reader := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		object := &unstructured.Unstructured{}
		if text, _ := yaml.ToJSON(document); err == nil && string(text) == "null" {
			continue // only comments
		}
		if err := errors.Join(err, yaml.Unmarshal(document, object)); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// Put creates or updates an object, by server-side apply.
func (c *Client) Put(ctx context.Context, object *unstructured.Unstructured) error {
	err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("kubectl"), client.ForceOwnership)
	if err != nil {
		return fmt.Errorf("applying %s/%s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}

// Merge sends a JSON merge patch.
func (c *Client) Merge(ctx context.Context, object client.Object, patch string) error {
	return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// Refer returns an empty object for a kind spelt as kubectl takes it, such as job or deployments.apps.
func (c *Client) Refer(kind, namespace, name string) (*unstructured.Unstructured, error) {
	discovery := memory.NewMemCacheClient(c.Core.Discovery())
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(discovery), discovery, nil)
	gvk, err := mapper.KindFor(schema.ParseGroupResource(kind).WithVersion(""))
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the cluster has no kind %q; `kubectl api-resources` lists them", kind)
	}
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(gvk)
	object.SetName(name)
	namespaced, err := c.IsObjectNamespaced(object)
	if namespaced {
		object.SetNamespace(namespace)
	}
	return object, err
}
