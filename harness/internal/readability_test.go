package internal

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"
	"testing"
)

const (
	hiddenAssignment = "an assignment is hidden in this header; give it a line of its own"
	mapAsConditional = "a map with bool keys serves as a conditional; write an if"
)

func TestTheSourceHasOneStatementALine(t *testing.T) {
	for _, file := range projectSource(t) {
		for _, problem := range readabilityProblems(file) {
			t.Error(problem)
		}
	}
}

func TestWhatIsHardToReadIsReported(t *testing.T) {
	for statement, want := range map[string]string{
		"if err = f(); err != nil {}":       hiddenAssignment,
		"if a {} else if n += 1; n > 2 {}":  hiddenAssignment,
		"if n++; n > 2 {}":                  hiddenAssignment,
		"switch n = f(); n {}":              hiddenAssignment,
		`_ = map[bool]string{true: "a"}[b]`: mapAsConditional,
		"if err := f(); err != nil {}":      "",
		"_ = map[string]bool{}":             "",
	} {
		file := parseSource(t, "a.go", []byte("package a\nfunc _() {"+statement+"}"))
		got := strings.TrimPrefix(strings.Join(readabilityProblems(file), "\n"), "a.go:2: ")
		if got != want {
			t.Errorf("%s: got %q, want %q", statement, got, want)
		}
	}
}

func readabilityProblems(file sourceFile) (problems []string) {
	for node := range ast.Preorder(file.syntax) {
		if problem := problemOf(node); problem != "" {
			problems = append(problems, fmt.Sprintf("%s:%d: %s", file.path, file.positions.Position(node.Pos()).Line, problem))
		}
	}
	return problems
}

func problemOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IfStmt:
		if changesAVariable(node.Init) {
			return hiddenAssignment
		}
	case *ast.SwitchStmt:
		if changesAVariable(node.Init) {
			return hiddenAssignment
		}
	case *ast.MapType:
		if key, named := node.Key.(*ast.Ident); named && key.Name == "bool" {
			return mapAsConditional
		}
	}
	return ""
}

// changesAVariable is false for a declaration, whose variable ends with the statement that it heads.
func changesAVariable(header ast.Stmt) bool {
	switch header := header.(type) {
	case *ast.AssignStmt:
		return header.Tok != token.DEFINE
	case *ast.IncDecStmt:
		return true
	}
	return false
}
