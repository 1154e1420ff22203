package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/collect/ingest"
	"github.com/wedge/wedge/harness/internal/handoff/reproduce"
	"github.com/wedge/wedge/harness/internal/handoff/shrink"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// scenarioOutput adds --out. A scenario goes to that file, with its notes on standard output; or else to standard output.
type scenarioOutput struct{ path string }

func addScenarioOutput(cmd *cobra.Command) *scenarioOutput {
	o := &scenarioOutput{}
	cmd.Flags().StringVar(&o.path, "out", "", "write the scenario to this new `FILE` (default: standard output)")
	return o
}

func (o *scenarioOutput) check() error {
	if _, err := os.Lstat(o.path); err == nil {
		return fmt.Errorf("--out: %s exists already; name a new file", o.path)
	} else if _, err := os.Stat(filepath.Dir(o.path)); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

func (o *scenarioOutput) write(cmd *cobra.Command, text []byte, notes string) error {
	var err error
	if o.path != "" {
		err = os.WriteFile(o.path, text, 0o644)
		if err == nil {
			fmt.Fprint(cmd.OutOrStdout(), notes)
			return nil
		}
	}
	fmt.Fprint(cmd.ErrOrStderr(), notes)
	_, writeErr := cmd.OutOrStdout().Write(text) // also if the file could not be written, so that it is not lost
	return inconclusive(errors.Join(err, writeErr))
}

func reproduceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "reproduce FILE|DIR|-...", Short: "Print a scenario that recreates the incident in the files; it runs nothing", Args: cobra.MinimumNArgs(1)}
	out := addScenarioOutput(cmd)
	at := atFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if err := out.check(); err != nil {
			return err
		}
		evidence, err := ingest.Read(cmd.Context(), files, cmd.InOrStdin(), ingest.Options{At: at.Time})
		if err != nil {
			return err
		}
		for _, warning := range evidence.Warnings {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
		}
		draft, err := reproduce.From(evidence)
		if err != nil {
			return err
		}
		if err := out.write(cmd, draft.Text, draft.Notes()); err != nil || draft.Matched {
			return err
		}
		return &exit{status: exitFail}
	}
	return cmd
}

func shrinkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "shrink NAME|FILE", Short: "Drop a scenario's parts while its symptom still appears, and print what is left",
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeScenario}
	flags := addLabFlags(cmd)
	out := addScenarioOutput(cmd)
	budget := cmd.Flags().Duration("budget", 15*time.Minute, "how long to try, once the lab is up")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		docs, err := flags.load(args)
		if err := cmp.Or(err, out.check()); err != nil {
			return err
		}
		if *budget <= 0 || docs[0].Spec.Unaffected() {
			return errors.New("give a --budget above zero, and versions that the scenario affects")
		}
		if docs[0].Spec.Symptom.None() {
			return fmt.Errorf("%s has no symptom to keep; name what goes wrong under `symptom`, as a condition or an invariant", docs[0].File)
		}
		options := flags.apply(cmd, run.Options{})
		options.Out, err = run.NewFolder()
		if err != nil {
			return err
		}
		options.Log.Say("each trial is kept in " + options.Out)
		release, err := warmUp(cmd.Context(), docs[0], options)
		if err != nil {
			return inconclusive(err)
		}
		result, err := shrink.Run(cmd.Context(), docs[0], *budget, shrink.InLab(options), options.Log.Say)
		if wrong, ok := errors.AsType[*shrink.NotReproducedError](err); ok && wrong.Verdict == reports.Fail {
			return &exit{exitFail, errors.Join(err, release())}
		} else if err == nil {
			err = out.write(cmd, result.Text, result.Notes())
		}
		return inconclusive(errors.Join(err, release()))
	}
	return cmd
}

// warmUp has a kind lab last from one batch of trials to the next. release removes it, unless it was warm before.
func warmUp(ctx context.Context, doc *scenario.Document, options run.Options) (release func() error, err error) {
	if doc.Spec.Lab.Kind == nil {
		return func() error { return nil }, nil
	}
	l, err := run.KeepWarm(ctx, doc.Spec.Lab.Kind, options)
	if err != nil {
		return nil, err
	}
	return func() error {
		if l.Warm || !l.Claim() {
			return nil
		}
		l.Kept = false
		return l.Close(ctx)
	}, l.Close(ctx)
}
