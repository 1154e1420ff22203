// Package cli is the wedge command. Results go to standard output, and progress to standard error.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wedge/wedge/harness/internal/util/suggest"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// Exit statuses, which scripts depend on.
const (
	exitPass         = 0
	exitFail         = 1
	exitUsage        = 2
	exitInconclusive = 3
	exitInterrupted  = 130
)

// An exit ends a command with a status other than exitUsage, which any other error gives.
type exit struct {
	status int
	// err is nil if the command has said all that there is to say.
	err error
}

func (e *exit) Error() string { return fmt.Sprint(e.err) }

func inconclusive(err error) error {
	if err == nil {
		return nil
	}
	return &exit{exitInconclusive, err}
}

// Main runs one command, and returns its exit status. The end of ctx is an interruption.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:          "wedge",
		Short:        "Reproduce the failures that wedge GPU batch clusters, and prove detectors and remedies on them",
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return timescale.Check() },
	}
	root.AddCommand(listCommand(), explainCommand(), validateCommand(), runCommand(), exploreCommand(), evalCommand(), labCommand(), doctorCommand(),
		initCommand(), reproduceCommand(), shrinkCommand(), bisectCommand(), bundleCommand(), replayCommand(), reproCommand(), reportCommand(), versionCommand(),
		diagnoseCommand(), remediateCommand(), unkillableStepCommand(), slurmNodeCommand())
	completeChoices(root)
	root.SetFlagErrorFunc(explainFlagError)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	status := exitUsage
	if ended, ok := errors.AsType[*exit](err); ok {
		status, err = ended.status, ended.err
	} else if err == nil {
		status = exitPass
	}
	if err != nil {
		fmt.Fprintln(stderr, strings.TrimSpace(err.Error()))
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return status
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var flags []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { flags = append(flags, "--"+f.Name) })
		return suggest.Unknown("flag", "--"+unknown.GetSpecifiedName(), flags)
	}
	return fmt.Errorf("%w\nSee `%s --help`", err, cmd.CommandPath())
}

// A choice is a flag with a fixed set of values, of which the first is the default.
type choice struct {
	value  string
	values []string
}

func newChoice(values ...string) *choice { return &choice{values[0], values} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.values, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.values, value) {
		return suggest.Unknown("value", value, c.values)
	}
	c.value = value
	return nil
}

// outputFlag adds -o, and returns a function that tells whether it asks for JSON.
func outputFlag(cmd *cobra.Command) (wantsJSON func() bool) {
	format := newChoice("text", "json")
	cmd.Flags().VarP(format, "output", "o", "the form of the output")
	return func() bool { return format.value == "json" }
}

func writeJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
