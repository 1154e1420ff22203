package watch

import (
	"fmt"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

func (w *Watcher) noteRead(kind evidence.Kind) { w.kindsRead.Store(kind, true) }

// CheckKindsExist keeps a misspelt kind from passing for one that has no objects.
func (w *Watcher) CheckKindsExist() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, kind := range w.neverServed {
		if _, read := w.kindsRead.Load(kind); read {
			return fmt.Errorf("a condition read objects of the kind %q, which the cluster never had; correct it, or apply its CRD under `given`%s", kind, suggest.Hint(kind.Kind, knownKinds()))
		}
	}
	return nil
}

func knownKinds() (names []string) {
	for kind := range kube.Scheme.AllKnownTypes() {
		names = append(names, kind.Kind)
	}
	return names
}
