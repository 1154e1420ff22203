// Package repro restates a scenario's fault and control arms as a shell script, for someone who has no Wedge.
package repro

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/reports"
)

// Options say what to restate.
type Options struct {
	Scenario *scenario.Document
	// Arm is the fault arm, or a variant of it.
	Arm string
	// Recorded is the run, for its images and its scheduler's version.
	Recorded reports.Scenario
	Store    *images.Store
}

// A writer fills a folder. After its first error it does nothing.
type writer struct {
	Options
	dir      string
	bindings scenario.Bindings
	script   strings.Builder
	// manifests has the file of each text that was saved.
	manifests map[string]string
	// installations has the settings of each file that installs the controllers.
	installations map[string]lab.KueueSettings
	warnings      []string
	err           error
}

// Write makes dir/repro.sh, and dir/repro/ with all that it needs. The warnings name what it cannot do.
func Write(ctx context.Context, dir string, options Options) (warnings []string, err error) {
	w := newWriter(dir, options)
	w.writeScript()
	w.addPrograms(ctx)
	return w.warnings, w.err
}

func newWriter(dir string, options Options) *writer {
	name := "repro-" + strings.ToLower(rand.Text()[:6])
	return &writer{Options: options, dir: dir, manifests: map[string]string{}, installations: map[string]lab.KueueSettings{"repro/install.yaml": {}},
		bindings: scenario.Bindings{ID: name, ToolsImage: "repro.invalid/tools:" + name}}
}

func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

func (w *writer) file(name, text string) {
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "\x7fELF") {
		mode = 0o755
	}
	path := filepath.Join(w.dir, name)
	w.fail(os.MkdirAll(filepath.Dir(path), 0o755))
	if w.err == nil {
		w.fail(os.WriteFile(path, []byte(text), mode))
	}
}

func (w *writer) copyFixture(from, to string) {
	text, err := fs.ReadFile(fixtures.Files, from)
	w.fail(err)
	w.file("repro/"+to, string(text))
}

// line adds a command, with every word quoted, so that no text of the scenario's can become shell code here.
func (w *writer) line(words ...string) { w.script.WriteString("  " + command.Quote(words) + "\n") }

const header = `#!/usr/bin/env bash
# %s
#
#   ./repro.sh           injects the cause. Exit status 0: the symptom appeared; 1: it did not; 3: it could not be tried
#   ./repro.sh control   takes the same steps without the cause
#   ./repro.sh clean     removes a lab that KEEP=1 left running
#
# It needs %s. repro/bin holds two programs, which run only in the lab's containers:
# wedge-agent injects faults and reads the kernel, and wedge-await judges the conditions below.
set -Eeuo pipefail
cd "$(dirname "$0")"

`

func (w *writer) writeScript() {
	doc := w.Scenario
	index := slices.IndexFunc(doc.Arms, func(a scenario.Arm) bool { return a.Name == w.Arm })
	if index < 0 {
		w.fail(fmt.Errorf("the scenario has no arm %q", w.Arm))
		return
	}
	scheduler, batch := doc.Arms[index].Lab.Batch()
	library, needs := "batch.sh", "Docker"
	if batch == nil {
		scheduler, library, needs = "kind", "kind.sh", "Docker and kind; kubectl is the node's own"
	}
	w.bindings.Version = cmp.Or(w.Recorded.Versions["kubernetes"], w.Recorded.Versions[scheduler], "999.0.0")
	w.bindings.Nodes = w.nodeNames(doc.Arms[index].Lab)
	fault, err := doc.Bind(index, w.bindings)
	control, controlErr := doc.Bind(0, w.bindings)
	w.fail(errors.Join(err, controlErr))
	if w.err != nil {
		return
	}
	fmt.Fprintf(&w.script, header, strings.Join(strings.Fields(doc.Spec.Summary), " "), needs)
	w.writeArm("fault", fault, fault.Symptom.Within.Or(scenario.DefaultWait))
	w.writeArm("control", control, control.Symptom.Absence())
	fmt.Fprintf(&w.script, "name=%s\nscheduler=%s\nworkers=(%s)\n", w.bindings.ID, scheduler, command.Quote(w.bindings.Nodes))
	if batch == nil {
		w.writeKindLab(fault.Lab.Kind)
	} else {
		w.writeBatchLab(run.BatchSpec(fault))
	}
	fmt.Fprintf(&w.script, "\n. repro/common.sh\n. repro/%s\nmain \"$@\"\n", library)
	w.copyFixture("repro/common.sh", "common.sh")
	w.copyFixture("repro/"+library, library)
	w.copyFixture("images/add-packages.sh", "add-packages.sh")
	w.file("repro.sh", w.script.String())
}

func (w *writer) nodeNames(l scenario.Lab) (names []string) {
	if _, batch := l.Batch(); batch != nil {
		for i := range int(batch.Workers) {
			names = append(names, scenario.WorkerName(i))
		}
		return names
	}
	return lab.WorkerNames(w.bindings.ID, int(l.Kind.Workers))
}

func (w *writer) writeArm(function string, arm scenario.Arm, within time.Duration) {
	conditions, err := json.MarshalIndent(w.Scenario.Conditions(arm, w.bindings.Version), "", "  ")
	w.fail(err)
	w.file("repro/conditions-"+function+".json", string(conditions)+"\n")
	w.script.WriteString(function + "() {\n")
	w.steps(slices.Concat(arm.Given, arm.When))
	w.line("symptom", within.String(), time.Duration(arm.Symptom.For).String(), arm.Symptom.When.Source)
	w.script.WriteString("}\n\n")
}

func (w *writer) addPrograms(ctx context.Context) {
	if w.err != nil {
		return
	}
	kind := w.Scenario.Spec.Lab.Kind
	agent, err := w.Store.Agent(ctx, kind != nil)
	judge, judgeErr := w.Store.Judge(ctx)
	w.fail(errors.Join(err, judgeErr))
	if w.err != nil {
		return
	}
	w.fail(errors.Join(os.CopyFS(filepath.Join(w.dir, "repro"), os.DirFS(agent)), os.CopyFS(filepath.Join(w.dir, "repro"), os.DirFS(judge))))
	if kind == nil {
		w.fail(os.Remove(filepath.Join(w.dir, "repro", "lib")))
		return
	}
	manifests, err := w.Store.Manifests(ctx, kind.Versions)
	w.fail(err)
	w.writeInstallation(manifests)
}
