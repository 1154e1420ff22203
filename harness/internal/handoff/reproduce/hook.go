package reproduce

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"mvdan.cc/sh/v3/syntax"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
)

var (
	unmounts     = regexp.MustCompile(`\b(?:fusermount3?|umount)\b[^;&|\n]*`)
	lazyFlag     = regexp.MustCompile(`\s(?:-[a-y]*z[a-z]*|-[a-km-z]*l[a-z]*|--lazy)\b`)
	pathInScript = regexp.MustCompile(`/[\w./*-]+`)
	harmless     = []string{"fusermount", "fusermount3", "umount", "[", "test", "true", ":", "echo", "sleep", "mountpoint", "exit"}
)

// hook returns the sidecar's preStop script for the lab, or "" if it has none that unmounts.
// The sidecar is privileged, and a lab shares the host's kernel, so an untrusted script is kept only if it can do nothing but unmount.
func (d *drafter) hook(c corev1.Container, point string) string {
	if c.Lifecycle == nil || c.Lifecycle.PreStop == nil || c.Lifecycle.PreStop.Exec == nil || len(c.Lifecycle.PreStop.Exec.Command) == 0 {
		d.keep(c.Name + " has no preStop hook that runs a command, as far as the evidence shows")
		return ""
	}
	words := c.Lifecycle.PreStop.Exec.Command
	script := command.Quote(words)
	if len(words) == 3 && strings.HasSuffix(words[0], "sh") && strings.HasSuffix(words[1], "c") {
		script = words[2]
	}
	calls := unmounts.FindAllString(script, -1)
	switch {
	case len(calls) > 0 && onlyUnmounts(script) && reaches(script, point):
		d.keep("the preStop hook, which runs under sh: " + strings.Join(strings.Fields(script), " "))
		return scenario.Escape(script)
	case len(calls) == 0 && onlyUnmounts(script):
		d.keep(c.Name + " has no preStop hook that unmounts")
		return ""
	case len(calls) == 0:
		d.guess("the preStop hook is a plain unmount: it runs a program that the evidence does not show")
		return "fusermount -u " + point
	}
	own := "fusermount -u " + point
	if slices.ContainsFunc(calls, lazyFlag.MatchString) {
		own = "fusermount -uz " + point
	}
	d.change("the preStop hook is only its unmount: " + own)
	return own
}

func reaches(script, point string) bool {
	return slices.ContainsFunc(pathInScript.FindAllString(script, -1), func(pattern string) bool {
		matches, _ := path.Match(path.Clean(pattern), point)
		return matches
	})
}

// onlyUnmounts allows plain commands from a short list, loops and tests over them, and output to nowhere.
func onlyUnmounts(script string) bool {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	safe, loopVariables := true, map[string]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			safe = safe && len(node.Assigns) == 0 && slices.Contains(harmless, strings.TrimPrefix(strings.TrimPrefix(node.Args[0].Lit(), "/usr"), "/bin/"))
		case *syntax.WordIter:
			loopVariables[node.Name.Value] = true
			safe = safe && node.Name.Value != "PATH" && !strings.HasPrefix(node.Name.Value, "LD_")
		case *syntax.ParamExp:
			safe = safe && node.Exp == nil && node.Param != nil && loopVariables[node.Param.Value]
		case *syntax.Redirect:
			safe = safe && (node.Word.Lit() == "/dev/null" || node.Op == syntax.DplOut)
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.IfClause, *syntax.ForClause, *syntax.Block,
			*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			safe = false
		}
		return safe
	})
	return safe
}
