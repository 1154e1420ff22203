// The declarations that release cb23608 exported, for hack/check-api.sh. They are never edited.
package harness

import (
	"context"
	"github.com/wedge/wedge/reports"
	"io"
)

type Options struct {
	Out string

	Images string

	Set map[string]string

	Arms, Without []string

	Progress io.Writer
}

func Run(ctx context.Context, nameOrPath string, options Options) (result reports.Result, err error) {
	panic("a declaration only")
}

type LabOptions struct {
	Workers int

	Versions map[string]string

	Thresholds map[string]string

	Images   string
	Progress io.Writer
}

type Lab struct {
	_ struct{} // its fields are private
}

func Start(ctx context.Context, options LabOptions) (*Lab, error) { panic("a declaration only") }

func (l *Lab) Kubeconfig() string { panic("a declaration only") }

func (l *Lab) Namespace() string { panic("a declaration only") }

func (l *Lab) Nodes() []string { panic("a declaration only") }

func (l *Lab) ToolsImage() string { panic("a declaration only") }

func (l *Lab) Do(ctx context.Context, steps string) error { panic("a declaration only") }

func (l *Lab) Findings(ctx context.Context) ([]reports.Finding, error) { panic("a declaration only") }

func (l *Lab) Close(ctx context.Context) error { panic("a declaration only") }
