package collect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// errUnserved means that the API has no such kind now. Its CRD may yet be installed.
var errUnserved = errors.New("the API does not serve it")

// A kindError is a mistake in a Kind, which no retry cures.
type kindError struct{ error }

// resolve asks the API server where the kind's objects are.
func resolve(k evidence.Kind, api discovery.DiscoveryInterface) (Resource, error) {
	lists, err := discover(k, api)
	if err != nil {
		return Resource{}, err
	}
	var found []Resource
	var apiVersions []string
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return Resource{}, err
		}
		for _, served := range list.APIResources {
			isSubresource := strings.Contains(served.Name, "/")
			if served.Kind != k.Kind || isSubresource {
				continue
			}
			if !slices.Contains(served.Verbs, "watch") {
				return Resource{}, kindError{fmt.Errorf("the kind %s cannot be watched", k)}
			}
			apiVersions = append(apiVersions, list.GroupVersion)
			found = append(found, Resource{Name: served.Name, Group: version.Group, Versions: []string{version.Version}, ClusterWide: !served.Namespaced, AddOn: true})
		}
	}
	switch len(found) {
	case 0:
		return Resource{}, errUnserved
	case 1:
		return found[0], nil
	}
	slices.Sort(apiVersions)
	return Resource{}, kindError{fmt.Errorf("the kind %s is in several API groups; give one of: %s", k, strings.Join(apiVersions, ", "))}
}

func discover(k evidence.Kind, api discovery.DiscoveryInterface) ([]*metav1.APIResourceList, error) {
	if k.APIVersion == "" {
		lists, err := api.ServerPreferredResources()
		if discovery.IsGroupDiscoveryFailedError(err) {
			err = nil // an extension's server may be down for good, and must not hide the other groups
		}
		return lists, err
	}
	if _, err := schema.ParseGroupVersion(k.APIVersion); err != nil {
		return nil, kindError{fmt.Errorf("the kind %s: write its API version as GROUP/VERSION, or v1", k)}
	}
	list, err := api.ServerResourcesForGroupVersion(k.APIVersion)
	if apierrors.IsNotFound(err) {
		return nil, errUnserved
	}
	return []*metav1.APIResourceList{list}, err
}

// ResourceOf finds a kind, such as Pod, among Resources.
func ResourceOf(kind string) (resource Resource, found bool) {
	i := slices.IndexFunc(Resources, func(r Resource) bool { return r.Name == strings.ToLower(kind)+"s" })
	if i < 0 {
		return Resource{}, false
	}
	return Resources[i], true
}
