package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// The first logs and the state of each mount take this long to come in.
const peekTime = 2 * time.Second

// Peek reads a kept lab once, and changes nothing. With no namespace, it reads the arm that was kept, if there is one.
func Peek(ctx context.Context, namespace string, kinds []evidence.Kind) (reading lab.Reading, err error) {
	sandbox, err := keptSandbox(ctx, namespace)
	if err != nil {
		return reading, err
	}
	logs, err := os.MkdirTemp("", "wedge-eval")
	if err != nil {
		return reading, err
	}
	defer os.RemoveAll(logs)
	start := time.Now()
	observer, err := sandbox.Observe(ctx, logs, kinds, func(history.Entry) {})
	if err != nil {
		return reading, err
	}
	defer observer.Stop()
	err = await.Until(ctx, changeTime, "a reading of the lab", func(context.Context) (err error) {
		reading, err = observer.Read()
		if err == nil && reading.AsOf.Sub(start) < timescale.Of(peekTime) {
			return errors.New("its nodes have only begun to answer")
		}
		return err
	})
	return reading, err
}

func keptSandbox(ctx context.Context, namespace string) (*Sandbox, error) {
	l, err := keptLab(ctx)
	if err != nil {
		return nil, err
	}
	sandbox := &Sandbox{cluster: l, id: namespace}
	if namespace == "" {
		sandbox.id, err = l.keptNamespace(ctx)
	} else {
		err = l.Kube.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{})
	}
	if err != nil {
		return nil, err
	}
	for _, worker := range l.pool.nodes {
		node, err := l.node(ctx, worker.Name())
		if err != nil {
			return nil, err
		}
		if node.Labels[lab.PoolLabel] == sandbox.id {
			worker.Disturb() // whatever its state, it is worth a look
			worker.SetDown(!docker.Runs(ctx, worker.Name()))
			sandbox.workers = append(sandbox.workers, worker)
		}
	}
	return sandbox, nil
}

func keptLab(ctx context.Context) (*Lab, error) {
	records, err := lab.Records()
	if err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, func(r *lab.Record) bool { return !r.Kept || r.Scheduler != "" })
	switch {
	case len(records) == 0:
		return nil, errors.New("no kind lab is kept; use `wedge run --keep` first, or read a run folder with --run")
	case len(records) > 1:
		return nil, errors.New("several labs are kept; `wedge lab down` removes them, and `wedge run --keep` then leaves one")
	}
	if _, err := docker.Find(ctx); err != nil {
		return nil, err
	}
	l := &Lab{Record: records[0]}
	return l, l.connect()
}

func (l *Lab) keptNamespace(ctx context.Context) (string, error) {
	var namespaces corev1.NamespaceList
	if err := l.Kube.List(ctx, &namespaces, client.HasLabels{lab.PoolLabel}); err != nil {
		return "", err
	}
	var names []string
	for _, namespace := range namespaces.Items {
		if namespace.DeletionTimestamp == nil {
			names = append(names, namespace.Name)
		}
	}
	if len(names) > 1 {
		return "", fmt.Errorf("the lab holds several arms; choose one with --namespace: %s", strings.Join(names, ", "))
	}
	return append(names, metav1.NamespaceDefault)[0], nil
}
