// Package harness runs Wedge's scenarios, or single faults, from Go tests. It needs what `wedge run` needs.
//
// To find the engine it may set DOCKER_HOST and PATH in this process.
package harness

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/progress"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/reports"
)

// Options are the flags of `wedge run`. The zero value will do.
type Options struct {
	// Out is the run folder; unless set, a new one in wedge-out/.
	Out string
	// Images is auto, pull or build; auto unless set.
	Images string
	// Set gives parameters, and the releases of kubernetes, kueue, jobset and devicePlugin.
	Set map[string]string
	// Arms names the only arms to run, and Without the detectors and remedies to switch off.
	Arms, Without []string
	// Progress, if set, gets a line for each long step.
	Progress io.Writer
}

func common(imageSource string, out io.Writer) (run.Options, error) {
	source, err := images.ParseSource(imageSource)
	return run.Options{Images: source, Log: progress.New(cmp.Or(out, io.Discard)), Program: "wedge"}, errors.Join(err, timescale.Check())
}

// Run runs a built-in scenario, or the one in a file or folder. A scenario that fails is no error: see the result's Verdict.
// Slurm and HTCondor labs need the wedge program on PATH.
func Run(ctx context.Context, nameOrPath string, options Options) (result reports.Result, err error) {
	doc, err := scenario.Load(nameOrPath)
	if err != nil {
		return result, err
	}
	if err := doc.Set(options.Set); err != nil {
		return result, err
	}
	o, err := common(options.Images, options.Progress)
	o.Entries = run.EntriesOf(doc)
	o.Arms = options.Arms
	o.Without = options.Without
	if err := errors.Join(err, o.Check()); err != nil {
		return result, err
	}
	if err := o.UseFolder(options.Out); err != nil {
		return result, err
	}
	result, _, err = run.Run(ctx, o)
	return result, err
}

// LabOptions describe a lab. The zero value gives one worker with eight H200s.
type LabOptions struct {
	Workers int
	// Versions gives releases of kubernetes, kueue, jobset and devicePlugin.
	Versions map[string]string
	// Thresholds changes the detectors', as in a scenario: {"overdue": "12s"}.
	Thresholds map[string]string
	// Images and Progress are as in Options.
	Images   string
	Progress io.Writer
}

// A Lab is a kind cluster with Kueue, JobSet and fake GPUs. Use it from one goroutine at a time.
type Lab struct {
	session *run.Session
	logs    string
}

// Start creates a lab, or borrows the warm one of `wedge lab up`. Call Close when done.
func Start(ctx context.Context, options LabOptions) (*Lab, error) {
	kind, labErr := scenario.NewKindLab(cmp.Or(options.Workers, 1), options.Versions)
	thresholds, thresholdErr := detect.DefaultThresholds().With(options.Thresholds)
	o, err := common(options.Images, options.Progress)
	if err := errors.Join(labErr, thresholdErr, err); err != nil {
		return nil, err
	}
	o.Out, err = os.MkdirTemp("", "wedge-lab-")
	if err != nil {
		return nil, err
	}
	session, err := run.OpenSession(ctx, kind, thresholds, o)
	if err != nil {
		_ = os.Remove(o.Out) // unless it has the lab's logs, which the error names
		return nil, err
	}
	return &Lab{session, o.Out}, nil
}

// Kubeconfig is the path of the lab's own file.
func (l *Lab) Kubeconfig() string { return l.session.Kubeconfig }

// Namespace is where steps act and detectors look. Its pods run on the lab's workers.
func (l *Lab) Namespace() string { return l.session.ID }

// Nodes has the real names of worker-1, worker-2 and so on.
func (l *Lab) Nodes() []string { return slices.Clone(l.session.Nodes) }

// ToolsImage is on every worker. It is $(images.tools) in steps.
func (l *Lab) ToolsImage() string { return l.session.ToolsImage }

// Do takes one step or a list of them, in the YAML of a scenario's `when`:
//
//	lab.Do(ctx, `raiseXID: {node: worker-1, gpu: 3, xid: 48}`)
//
// A held fault lasts until a `release` step, or Close.
func (l *Lab) Do(ctx context.Context, steps string) error { return l.session.Do(ctx, steps) }

// Findings is what Wedge's detectors report now.
func (l *Lab) Findings(ctx context.Context) ([]reports.Finding, error) {
	return l.session.Findings(ctx)
}

// Close releases all faults and removes the lab; a warm one is cleaned, and stays.
func (l *Lab) Close(ctx context.Context) error {
	return errors.Join(l.session.Close(ctx), os.RemoveAll(l.logs))
}
