//go:build live

// Run with: go test -tags live ./examples/e2e-framework
package example_test

import (
	"context"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/e2e-framework/klient/k8s"
	"sigs.k8s.io/e2e-framework/klient/wait"
	"sigs.k8s.io/e2e-framework/klient/wait/conditions"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/wedge/wedge/harness"
	"github.com/wedge/wedge/harness/e2e"
)

var environment = env.New()

func TestMain(m *testing.M) {
	environment.Setup(e2e.StartLab(harness.LabOptions{Images: os.Getenv("WEDGE_IMAGES"), Progress: os.Stderr}))
	environment.Finish(e2e.CloseLab())
	os.Exit(environment.Run(m))
}

func allocatableGPUs(want int64) features.Func {
	return func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: e2e.Lab(ctx).Nodes()[0]}}
		has := conditions.New(config.Client().Resources()).ResourceMatch(node, func(k8s.Object) bool {
			return node.Status.Allocatable.Name("nvidia.com/gpu", "").Value() == want
		})
		if err := wait.For(has, wait.WithImmediate(), wait.WithInterval(time.Second), wait.WithTimeout(time.Minute)); err != nil {
			t.Fatalf("want %d GPUs, and the node has %v: %v", want, node.Status.Allocatable, err)
		}
		return ctx
	}
}

func TestAnECCErrorTakesAGPUOutOfService(t *testing.T) {
	environment.Test(t, features.New("an uncorrectable ECC error").
		Assess("the node starts with 8 GPUs", allocatableGPUs(8)).
		Assess("the error is raised", func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			if err := e2e.Lab(ctx).Do(ctx, `eccError: {node: worker-1, gpu: 0}`); err != nil {
				t.Fatal(err)
			}
			return ctx
		}).
		Assess("the device plugin advertises 7", allocatableGPUs(7)).
		Feature())
}
