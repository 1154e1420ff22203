package apply

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/wedge/wedge/harness/internal/util/command"
)

// ShellHooks are the user's command lines, by hook name. Each gets the hook's arguments appended.
type ShellHooks map[string]string

func (h ShellHooks) script(name string) string { return h[name] + ` "$@"` }

// Hooks returns functions that run them.
func (h ShellHooks) Hooks() map[string]Hook {
	hooks := map[string]Hook{}
	for name := range h {
		hooks[name] = func(ctx context.Context, args ...string) error {
			return command.New(slices.Concat([]string{"sh", "-c", h.script(name), name}, args)...).Do(ctx)
		}
	}
	return hooks
}

// Check says why a hook would not start: the shell cannot parse it, or does not find one of its programs. It runs none of it.
func (h ShellHooks) Check(ctx context.Context, name string) error {
	script, err := syntax.NewParser().Parse(strings.NewReader(h.script(name)), "")
	if err != nil {
		return fmt.Errorf("--hook %s is no shell command: %w", name, err)
	}
	for _, program := range programsOf(script) {
		if strings.Contains(program, "/") {
			_, err = exec.LookPath(program)
		} else {
			err = command.New("sh", "-c", `command -v -- "$0"`, program).Do(ctx) // which knows the shell's own commands
		}
		if err != nil {
			return fmt.Errorf("--hook %s runs %q, which is not found or not executable", name, program)
		}
	}
	return nil
}

// programsOf lists the programs that a script starts, up to the first statement that may change how they are found.
func programsOf(script *syntax.File) []string {
	environment := &expand.Config{Env: expand.ListEnviron(os.Environ()...)}
	var programs []string
	for node := range syntax.Preorder(script) {
		switch node := node.(type) {
		case *syntax.FuncDecl, *syntax.DeclClause, *syntax.ForClause:
			return programs
		case *syntax.CallExpr:
			setsPath := slices.ContainsFunc(node.Assigns, func(a *syntax.Assign) bool { return a.Name.Value == "PATH" })
			if len(node.Args) == 0 || setsPath {
				return programs
			}
			words, err := expand.Fields(environment, node.Args[0])
			if err != nil || len(words) == 0 {
				continue
			}
			if slices.Contains([]string{"cd", ".", "eval"}, words[0]) {
				return programs
			}
			programs = append(programs, words[0])
		}
	}
	return programs
}
