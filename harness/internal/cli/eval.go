package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/lab/kind"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
)

type evalFlags struct {
	run, scenario, arm, at, namespace string
}

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval EXPR",
		Short: "Evaluate a condition on a kept lab, or at a moment of a run folder",
		Long:  "Evaluate a condition on a kept lab, or at a moment of a run folder. The exit status is 1 if it is false.",
		Example: `  wedge eval 'pods.filter(p, !p.ready)'
  wedge eval 'objects("ClusterQueue")[0].status' --run reports/out/scenario --arm fault --at 20s`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&f.run, "run", "", "read this run `FOLDER`, and not a lab")
	cmd.Flags().StringVar(&f.scenario, "scenario", "", "the scenario whose let and params to use; with --run, one of the run's")
	cmd.Flags().StringVar(&f.arm, "arm", "fault", "with --run, the arm")
	cmd.Flags().StringVar(&f.at, "at", "", "with --run, a time since the arm began such as 20s, or one that a report gives such as 09:30:05.2Z (default: its end)")
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "on a lab, the namespace to read (default: the kept arm's)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		read := f.onLab
		switch {
		case f.run != "" && f.namespace != "":
			return errors.New("--namespace is for a lab; with --run, choose with --arm")
		case f.run != "":
			read = f.inRun
		case f.at != "" || cmd.Flags().Changed("arm"):
			return errors.New("--at and --arm need --run")
		}
		expr, input, err := read(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return printValue(cmd.OutOrStdout(), expr, input)
	}
	return cmd
}

func printValue(out io.Writer, expr *condition.Expr, input condition.Input) error {
	value, err := expr.Value(input)
	if err != nil {
		return inconclusive(fmt.Errorf("it cannot be evaluated: %w", err))
	}
	fmt.Fprintln(out, condition.ShowWhole(value))
	holds, isTest := value.Value().(bool)
	if !isTest {
		return nil
	}
	fmt.Fprintln(out, expr.Explain(input))
	if !holds {
		return &exit{status: exitFail}
	}
	return nil
}

func (f *evalFlags) onLab(ctx context.Context, source string) (*condition.Expr, condition.Input, error) {
	arm, err := f.armOfScenario()
	if err != nil {
		return nil, condition.Input{}, err
	}
	expr, err := arm.Env.Compile(source)
	if err != nil {
		return nil, condition.Input{}, err
	}
	reading, err := kind.Peek(ctx, f.namespace, slices.Concat(arm.Kinds, expr.Kinds()))
	if err != nil {
		return nil, condition.Input{}, inconclusive(err)
	}
	for _, asked := range expr.Kinds() {
		if slices.Contains(reading.NeverServed, asked) {
			return nil, condition.Input{}, fmt.Errorf("the cluster has no kind %q; `kubectl api-resources` lists them", asked)
		}
	}
	return expr, condition.Input{State: condition.View(reading.Evidence, time.Now()), Objects: reading.Objects}, nil
}

// armOfScenario has only the built-in names if no scenario was given.
func (f *evalFlags) armOfScenario() (arm scenario.Arm, err error) {
	if f.scenario != "" {
		doc, err := scenario.Load(f.scenario)
		if err != nil {
			return arm, err
		}
		return scenario.Arm{Env: doc.Spec.Env, Kinds: doc.Spec.Kinds}, nil
	}
	base, err := condition.NewEnv(nil, "")
	if err != nil {
		return arm, err
	}
	arm.Env, err = base.WithState(nil)
	return arm, err
}

func (f *evalFlags) inRun(_ context.Context, source string) (*condition.Expr, condition.Input, error) {
	recorded, err := runfolder.OpenArm(f.run, f.scenario, f.arm)
	if err != nil {
		return nil, condition.Input{}, err
	}
	expr, err := recorded.Arm.Env.Compile(source)
	if err != nil {
		return nil, condition.Input{}, err
	}
	input, err := recorded.At(f.at, expr.Kinds())
	return expr, input, err
}
