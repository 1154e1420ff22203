package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/progress"
	"github.com/wedge/wedge/harness/internal/util/suggest"
	"github.com/wedge/wedge/reports"
)

// labFlags are those that `run` and `lab up` share.
type labFlags struct {
	source  *choice
	workers int
	set     []string
}

func addLabFlags(cmd *cobra.Command) *labFlags {
	f := &labFlags{source: newChoice(string(images.Auto), string(images.Pull), string(images.Build))}
	cmd.Flags().Var(f.source, "images", "pull the official images, build them from packages, or use what is cached, else pull, else build")
	cmd.Flags().IntVar(&f.workers, "workers", 0, "the workers in a new lab; more let more arms run side by side (default: up to 6, by the host)")
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "set a parameter, the release of kubernetes, or the release, image or source folder of kueue, jobset or devicePlugin: `NAME=VALUE`")
	return f
}

// load reads scenarios, and gives each the --set values that it has a name for.
func (f *labFlags) load(names []string) ([]*scenario.Document, error) {
	if err := f.checkWorkers(); err != nil {
		return nil, err
	}
	docs, err := loadAll(names)
	if err != nil {
		return nil, err
	}
	return docs, f.setOn(docs...)
}

func (f *labFlags) checkWorkers() error {
	if f.workers < 0 || f.workers > scenario.MaxWorkers {
		return fmt.Errorf("--workers %d: a lab has 1 to %d workers", f.workers, scenario.MaxWorkers)
	}
	return nil
}

func (f *labFlags) setOn(docs ...*scenario.Document) error {
	values, settable := map[string]string{}, map[string]bool{}
	for _, doc := range docs {
		for _, name := range doc.Settable() {
			settable[name] = true
		}
	}
	for _, setting := range f.set {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return fmt.Errorf("--set %s: write NAME=VALUE", setting)
		}
		values[name] = value
		if !settable[name] {
			return fmt.Errorf("--set: %w", suggest.Unknown("parameter", name, slices.Collect(maps.Keys(settable))))
		}
	}
	for _, doc := range docs {
		own := maps.Clone(values)
		maps.DeleteFunc(own, func(name, _ string) bool { return !slices.Contains(doc.Settable(), name) })
		if err := doc.Set(own); err != nil {
			return err
		}
	}
	return nil
}

const mostRepeats = 1000

func runCommand() *cobra.Command {
	var options run.Options
	var all bool
	var matrix []string
	var repeat int
	cmd := &cobra.Command{Use: "run NAME|FILE...", Short: "Run scenarios in a lab", ValidArgsFunction: completeScenario}
	lab := addLabFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&all, "all", false, "run the whole catalogue")
	flags.StringVar(&options.Out, "out", "", "the run folder (default: a new one in "+run.DefaultFolder+"/)")
	flags.BoolVar(&options.Keep, "keep", false, "leave the lab running, with the fault arm as it ended")
	flags.StringSliceVar(&options.Without, "without", nil, "switch off a `DETECTOR|REMEDY`, to see the run fail")
	flags.StringSliceVar(&options.Arms, "arm", nil, "run only the arm of this `NAME`")
	flags.StringArrayVar(&matrix, "matrix", nil, "run with each of these releases, images or source folders: `COMPONENT=A,B`")
	flags.IntVar(&repeat, "repeat", 1, "run each scenario `N` times, and give its reproduction rate")
	flags.StringVar(&options.Shard, "shard", "", "run only this share of the scenarios: `I/N`")
	flags.Uint64Var(&options.Shuffle, "shuffle", 0, "run the arms in a random order, from this `SEED`")
	flags.BoolVarP(&options.Verbose, "verbose", "v", false, "log each step, command and observation")
	flags.String("kubeconfig", "", "")
	flags.Lookup("kubeconfig").Hidden = true
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		if all {
			names = append(scenario.Catalogue(), names...)
			options.OnRequest = true
		}
		switch {
		case flags.Changed("kubeconfig"):
			return errors.New("wedge run injects faults, and so only into a lab that it creates; on a cluster of yours, use wedge diagnose --kubeconfig")
		case len(names) == 0:
			return errors.New("name a scenario or a file, or give --all; `wedge list` shows the built-in ones")
		case repeat < 1 || repeat > mostRepeats:
			return fmt.Errorf("--repeat %d: give a number from 1 to %d", repeat, mostRepeats)
		}
		options.Entries, err = lab.entries(names, matrix)
		if err != nil {
			return err
		}
		if err := options.Check(); err != nil {
			return err
		}
		for _, entry := range options.Entries {
			printWarnings(cmd, entry.Document)
		}
		options.Entries, err = shardOf(run.Repeated(options.Entries, repeat), options.Shard)
		if err != nil {
			return err
		}
		if err := options.UseFolder(options.Out); err != nil {
			return folderError(err)
		}
		result, err := runAndPrint(cmd, lab.apply(cmd, options))
		return exitFor(result.Verdict, err)
	}
	return cmd
}

// apply fills in what every command that runs scenarios takes from its flags.
func (f *labFlags) apply(cmd *cobra.Command, options run.Options) run.Options {
	options.Images = images.Source(f.source.value)
	options.Workers = f.workers
	options.Log = progress.New(cmd.ErrOrStderr())
	options.Program, _ = os.Executable() // a lab that needs it says so
	return options
}

func runAndPrint(cmd *cobra.Command, options run.Options) (reports.Result, error) {
	result, advice, err := run.Run(cmd.Context(), options)
	result.WriteText(cmd.OutOrStdout(), wantsColour(cmd.OutOrStdout()))
	fmt.Fprintf(cmd.OutOrStdout(), "Report, results, history and logs: %s\n", filepath.Join(options.Out, "report.html"))
	fmt.Fprint(cmd.OutOrStdout(), advice)
	return result, err
}

// folderError blames the flag, unless the fault is the host's.
func folderError(err error) error {
	err = fmt.Errorf("--out: %w", err)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return inconclusive(err)
	}
	return err
}
