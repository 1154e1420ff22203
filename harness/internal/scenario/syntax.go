package scenario

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/parser"
)

// Syntax is the tree of an expression as it is written. Macros such as filter are plain calls in it,
// and a placeholder is a name made of underscores.
type Syntax struct {
	Root   ast.NavigableExpr
	source string
	places *ast.SourceInfo
}

// ParseExpression reads an expression of an Editable.
func ParseExpression(source string) (Syntax, error) {
	masked := placeholder.ReplaceAllStringFunc(source, func(whole string) string {
		return strings.Repeat("_", utf8.RuneCountInString(whole))
	})
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return Syntax{}, err
	}
	tree, problems := p.Parse(common.NewTextSource(masked))
	if len(problems.GetErrors()) > 0 {
		return Syntax{}, errors.New(problems.ToDisplayString())
	}
	return Syntax{Root: ast.NavigateAST(tree), source: source, places: tree.SourceInfo()}, nil
}

// Replace returns the expression with other text for some of its literals. All else stays as the author spelt it.
func (s Syntax) Replace(literals []ast.Expr, text string) string {
	var ranges []ast.OffsetRange
	for _, literal := range literals {
		if at, known := s.places.GetOffsetRange(literal.ID()); known {
			ranges = append(ranges, at)
		}
	}
	slices.SortFunc(ranges, func(a, b ast.OffsetRange) int { return int(b.Start - a.Start) })
	runes := []rune(s.source)
	for _, at := range slices.Compact(ranges) {
		runes = slices.Replace(runes, int(at.Start), int(at.Stop), []rune(text)...)
	}
	return string(runes)
}

// inOrderOfUse puts each of `let` after those that it uses, since a map does not keep their order.
func inOrderOfUse(entries []entry, lets Lets) (ordered []entry) {
	placed := map[string]bool{}
	var place func(name string)
	place = func(name string) {
		index := slices.IndexFunc(entries, func(e entry) bool { return e.key == name })
		if index < 0 || placed[name] {
			return
		}
		placed[name] = true
		if syntax, err := ParseExpression(lets[name].Source); err == nil {
			for _, used := range ast.MatchDescendants(syntax.Root, ast.KindMatcher(ast.IdentKind)) {
				place(used.AsIdent())
			}
		}
		ordered = append(ordered, entries[index])
	}
	for _, e := range entries {
		place(e.key)
	}
	return ordered
}
