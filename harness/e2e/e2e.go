// Package e2e gives tests that use sigs.k8s.io/e2e-framework a Wedge lab as their cluster.
//
//	environment.Setup(e2e.StartLab(harness.LabOptions{})).Finish(e2e.CloseLab())
package e2e

import (
	"context"

	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"

	"github.com/wedge/wedge/harness"
)

type labKey struct{}

// StartLab is for an environment's Setup. It starts a lab, or borrows the warm one,
// and points the environment's client and namespace at it.
func StartLab(options harness.LabOptions) env.Func {
	return func(ctx context.Context, config *envconf.Config) (context.Context, error) {
		lab, err := harness.Start(ctx, options)
		if err != nil {
			return ctx, err
		}
		ctx = context.WithValue(ctx, labKey{}, lab)
		// The configuration prefers a client that it already has to its kubeconfig, and that client is for another cluster.
		client, err := klient.NewWithKubeConfigFile(lab.Kubeconfig())
		if err != nil {
			return ctx, err
		}
		config.WithKubeconfigFile(lab.Kubeconfig()).WithClient(client).WithNamespace(lab.Namespace())
		return ctx, nil
	}
}

// CloseLab is for an environment's Finish. It does nothing if no lab was started.
func CloseLab() env.Func {
	return func(ctx context.Context, _ *envconf.Config) (context.Context, error) {
		lab := Lab(ctx)
		if lab == nil {
			return ctx, nil
		}
		return ctx, lab.Close(ctx)
	}
}

// Lab returns the lab that StartLab put in the context, or nil.
func Lab(ctx context.Context) *harness.Lab {
	lab, _ := ctx.Value(labKey{}).(*harness.Lab)
	return lab
}
