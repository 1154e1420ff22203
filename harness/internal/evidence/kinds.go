package evidence

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A Kind names objects of any sort, custom ones too.
type Kind struct {
	// APIVersion, such as apps/v1, is needed only if several groups have the kind.
	APIVersion string
	Kind       string
}

func (k Kind) String() string { return strings.TrimSpace(k.APIVersion + " " + k.Kind) }

// Objects are as the API gives them, oldest first. Conditions read them; detectors read a Set.
type Objects map[Kind][]*unstructured.Unstructured

// SortedKinds has each once.
func SortedKinds(kinds []Kind) []Kind {
	return slices.Compact(slices.SortedFunc(slices.Values(kinds), func(a, b Kind) int { return strings.Compare(a.String(), b.String()) }))
}
