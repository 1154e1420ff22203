package e2e

import (
	"strings"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/envconf"

	"github.com/wedge/wedge/harness"
)

// The framework runs Finish even after Setup has failed. examples/e2e-framework covers a lab that starts.
func TestALabThatDidNotStartLeavesNothingToClose(t *testing.T) {
	config := envconf.New().WithNamespace("theirs")
	ctx, err := StartLab(harness.LabOptions{Images: "borrowed"})(t.Context(), config)
	if err == nil || !strings.Contains(err.Error(), "borrowed") {
		t.Fatalf("got %v, want an error that names the value", err)
	}
	if Lab(ctx) != nil || config.Namespace() != "theirs" || config.KubeconfigFile() != "" {
		t.Errorf("the environment was changed: %+v", config)
	}
	if _, err := CloseLab()(ctx, config); err != nil {
		t.Error(err)
	}
}
