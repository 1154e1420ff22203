package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/explore"
	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/report/page"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
)

// Seeds that Wedge draws are short enough to type.
const drawnSeeds = 1_000_000

func exploreCommand() *cobra.Command {
	var search explore.Options
	var options run.Options
	cmd := &cobra.Command{
		Use: "explore SPACE", Short: "Search for bugs that no scenario describes, and save each as one",
		Long:              "Search for bugs that no scenario describes, and save each as one.\nSPACE is a file, or one of: " + strings.Join(explore.Spaces(), ", ") + ".",
		ValidArgsFunction: cobra.FixedCompletions(explore.Spaces(), cobra.ShellCompDirectiveDefault),
	}
	lab := addLabFlags(cmd)
	flags := cmd.Flags()
	flags.Uint64Var(&search.Seed, "seed", 0, "the `N` that fixes the plan (default: a random one, which is printed)")
	flags.DurationVar(&search.Budget, "budget", 30*time.Minute, "how long to search, once the lab is up")
	flags.StringVar(&options.Out, "out", "", "the folder for the results (default: a new one in "+run.DefaultFolder+"/)")
	flags.BoolVar(&options.Keep, "keep", false, "leave the lab running, for the next search or run")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) != 1 {
			return fmt.Errorf("name one search space: a file, or one of %s", strings.Join(explore.Spaces(), ", "))
		}
		if search.Budget <= 0 {
			return fmt.Errorf("--budget %s: give a time above zero, such as 30m", search.Budget)
		}
		if !flags.Changed("seed") {
			search.Seed = rand.Uint64N(drawnSeeds)
		}
		space, base, err := lab.loadSpace(names[0])
		if err != nil {
			return err
		}
		if err := options.UseFolder(options.Out); err != nil {
			return folderError(err)
		}
		defer options.ReleaseFolder()
		return exploreIn(cmd, space, base, lab.apply(cmd, options), search)
	}
	return cmd
}

// loadSpace also returns the scenario that its trials have in common.
func (f *labFlags) loadSpace(name string) (*explore.Space, *scenario.Document, error) {
	if err := f.checkWorkers(); err != nil {
		return nil, nil, err
	}
	space, err := explore.Load(name)
	if err != nil {
		return nil, nil, err
	}
	base, err := space.Base()
	if err != nil {
		return nil, nil, err
	}
	if err := f.setOn(base); err != nil {
		return nil, nil, err
	}
	values := map[string]string{}
	for _, setting := range f.set {
		name, value, _ := strings.Cut(setting, "=") // setOn has checked it
		values[name] = value
	}
	space.Set(values)
	return space, base, nil
}

func exploreIn(cmd *cobra.Command, space *explore.Space, base *scenario.Document, options run.Options, search explore.Options) error {
	search.Out = options.Out
	search.Say = options.Log.Say
	search.Say(fmt.Sprintf("searching %s for %s, with --seed %d", space.Metadata.Name, search.Budget, search.Seed))
	trials, err := run.OpenTrials(cmd.Context(), base.Spec.Lab.Kind, options)
	if err != nil {
		err = fmt.Errorf("the lab did not come up (`wedge doctor` checks the host): %w", err)
		return inconclusive(errors.Join(err, explore.SaveFailure(space, search, err)))
	}
	trials.Narrow(int(space.Spec.SideBySide))
	result, err := explore.Search(cmd.Context(), space, trials, search)
	err = errors.Join(err, trials.Close(cmd.Context()))
	if result.Trials == 0 && len(result.Unjudged) == 0 && err == nil {
		err = errors.New("the budget ended before the first trials did; give a --budget of a few minutes")
	}
	result.WriteText(cmd.OutOrStdout(), options.Out)
	fmt.Fprintf(cmd.OutOrStdout(), "\nReport: %s\n", filepath.Join(options.Out, runfolder.ReportFile))
	return exitFor(result.Verdict(), err)
}

// reportSearches is `wedge report` for the folders of searches.
func (o *reportOptions) reportSearches(cmd *cobra.Command, found []exploration.Found) error {
	if o.against != "" {
		return errors.New("--against compares runs of scenarios, and these are searches; leave it out")
	}
	merged, err := exploration.Merge(found, o.out)
	if err != nil {
		return err
	}
	if o.out != "" {
		err = saveMergedSearches(o.out, found, merged)
	}
	if o.format.value == "json" {
		err = errors.Join(err, writeJSON(cmd.OutOrStdout(), merged))
	} else {
		merged.WriteText(cmd.OutOrStdout(), o.out)
	}
	if o.out != "" && err == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "Report:", filepath.Join(o.out, runfolder.ReportFile))
	}
	return exitFor(merged.Verdict(), err)
}

func saveMergedSearches(out string, found []exploration.Found, merged exploration.Exploration) error {
	there, _ := exploration.Find(out) // a damaged one has been reported, if it was named
	absolute, _ := filepath.Abs(out)  // Merge has resolved it
	for _, search := range append(there, found...) {
		if search.Dir == absolute {
			return fmt.Errorf("--out: %s has a search of its own, which would be lost; name another folder", out)
		}
	}
	if err := makeMergedFolder(out); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return errors.Join(merged.Save(out), page.WriteExploration(out, merged))
}

func validateSpace(cmd *cobra.Command, file string) error {
	space, err := explore.Load(file)
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "ok: the search space %s, with %d operations and %d faults\n", space.Metadata.Name, len(space.Spec.Operations), len(space.Spec.Faults))
	}
	return err
}
