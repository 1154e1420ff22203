package internal

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

const (
	module     = "github.com/wedge/wedge"
	mostStages = 16
)

// stages are the folders of harness/internal. Each may import only itself and those before it.
var stages = []string{
	"util",
	"evidence",
	"detect",
	"agent",
	"collect",
	"remedy",
	"verdict",
	"scenario",
	"lab",
	"watch",
	"fault",
	"report",
	"run",
	"explore",
	"handoff",
	"cli",
}

// A rule keeps some packages from others, even by way of what they import.
// A package is named from harness/internal, or with a leading slash from the repository's root. NAME/... takes in those below it.
type rule struct {
	why         string
	from, never []string
}

// knowsTheFault is all that describes, injects or records what a scenario does to a cluster.
var knowsTheFault = []string{
	"scenario/...", "fault/...", "lab/...", "verdict/...", "agent/inject", "agent/bucketfs", "/fakegpu", "/fixtures", "/scenarios",
}

var rules = []rule{
	{
		why:   "a detector sees only the evidence that it is given",
		from:  []string{"detect/...", "evidence/..."},
		never: slices.Concat(knowsTheFault, []string{"agent/...", "collect/..."}),
	},
	{
		why:   "a collector sees only what an operator could, and changes nothing",
		from:  []string{"collect/...", "agent/probe", "agent/proc", "agent/gpu"},
		never: slices.Concat(knowsTheFault, []string{"agent/act", "remedy/..."}),
	},
	{
		why:   "a remedy knows only the evidence",
		from:  []string{"remedy/...", "agent/act"},
		never: knowsTheFault,
	},
	{
		why:   "the agent on a user's nodes can inject no fault",
		from:  []string{"/harness/cmd/wedge-node-agent"},
		never: knowsTheFault,
	},
	{
		why:   "a plan is data, which only remedy/apply carries out",
		from:  []string{"remedy"},
		never: []string{"collect/...", "agent/act"},
	},
	{
		why:   "symptoms and invariants are read without detectors",
		from:  []string{"scenario/condition/..."},
		never: []string{"detect/..."},
	},
}

func TestStagesImportOnlyEarlierOnes(t *testing.T) {
	if len(stages) > mostStages {
		t.Errorf("harness/internal has %d folders, and may have %d; put the new package in one of the stages", len(stages), mostStages)
	}
	for _, problem := range projectImports(t).checkOrder(stages) {
		t.Error(problem)
	}
}

func TestDetectorsCollectorsAndRemediesAreBlind(t *testing.T) {
	imports := projectImports(t)
	for _, r := range rules {
		for _, problem := range imports.checkRule(r) {
			t.Errorf("%s: %s", r.why, problem)
		}
	}
}

func TestBrokenAndStaleRulesAreReported(t *testing.T) {
	imports := importGraph{"a": {"/public"}, "/public": {"b/inner"}, "b/inner": nil, "b": {"a"}, "bb": {"b"}}
	for _, test := range []struct {
		got  []string
		want string
	}{
		{imports.checkRule(rule{from: []string{"a"}, never: []string{"b/..."}}), "a imports /public imports b/inner"},
		{imports.checkRule(rule{from: []string{"a"}, never: []string{"b"}}), ""},
		{imports.checkRule(rule{from: []string{"b/..."}, never: []string{"bb"}}), ""},
		{imports.checkRule(rule{from: []string{"moved"}, never: []string{"b"}}), "moved matches no package"},
		{imports.checkRule(rule{from: []string{"a"}, never: []string{"moved/..."}}), "moved/... matches no package"},
		{imports.checkOrder([]string{"a", "b", "bb"}), "a imports /public imports b/inner, which is of a later stage"},
		{importGraph{"a": nil, "b": {"a"}}.checkOrder([]string{"a", "b"}), ""},
		{importGraph{"a": nil}.checkOrder([]string{"a", "moved"}), "moved/... matches no package"},
		{importGraph{"a": nil, "new/inner": nil}.checkOrder([]string{"a"}), "new/inner is in no stage"},
	} {
		if got := strings.Join(test.got, "; "); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

// An importGraph has, for each of the project's packages, those that it imports outside its tests.
type importGraph map[string][]string

func projectImports(t *testing.T) importGraph {
	t.Helper()
	nameOf := func(dir string) string { return strings.TrimPrefix(path.Join("/", dir), "/harness/internal/") }
	graph := importGraph{}
	for _, file := range projectSource(t) {
		if strings.HasSuffix(file.path, "_test.go") {
			continue
		}
		name := nameOf(path.Dir(file.path))
		imports := graph[name]
		for _, spec := range file.syntax.Imports {
			if dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				imports = append(imports, nameOf(dir))
			}
		}
		graph[name] = imports
	}
	if !slices.Contains(graph["/harness/cmd/wedge"], "cli") {
		t.Fatalf("no import was recognised; is the module still %s?", module)
	}
	return graph
}

func matches(pattern, name string) bool {
	folder, withChildren := strings.CutSuffix(pattern, "/...")
	return name == folder || withChildren && strings.HasPrefix(name, folder+"/")
}

func (g importGraph) packages() []string { return slices.Sorted(maps.Keys(g)) }

func (g importGraph) matching(patterns []string) (names []string) {
	for _, name := range g.packages() {
		if slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) }) {
			names = append(names, name)
		}
	}
	return names
}

// checkPatterns keeps a rule from switching itself off when a package moves.
func (g importGraph) checkPatterns(patterns ...string) (problems []string) {
	for _, pattern := range patterns {
		if len(g.matching([]string{pattern})) == 0 {
			problems = append(problems, pattern+" matches no package")
		}
	}
	return problems
}

// chain returns the shortest chain of imports from a package to one of the targets, or "".
func (g importGraph) chain(from string, targets []string) string {
	chains := map[string]string{from: from}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		importer := queue[0]
		for _, imported := range g[importer] {
			if chains[imported] != "" {
				continue
			}
			chains[imported] = chains[importer] + " imports " + imported
			if slices.Contains(targets, imported) {
				return chains[imported]
			}
			queue = append(queue, imported)
		}
	}
	return ""
}

func (g importGraph) checkRule(r rule) []string {
	problems := g.checkPatterns(slices.Concat(r.from, r.never)...)
	forbidden := g.matching(r.never)
	for _, name := range g.matching(r.from) {
		if chain := g.chain(name, forbidden); chain != "" {
			problems = append(problems, chain)
		}
	}
	return problems
}

func (g importGraph) checkOrder(stages []string) []string {
	var patterns []string
	for _, stage := range stages {
		patterns = append(patterns, stage+"/...")
	}
	problems := g.checkPatterns(patterns...)
	for _, name := range g.packages() {
		if strings.HasPrefix(name, "/") {
			continue
		}
		i := slices.IndexFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
		if i < 0 {
			problems = append(problems, name+" is in no stage")
			continue
		}
		if chain := g.chain(name, g.matching(patterns[i+1:])); chain != "" {
			problems = append(problems, chain+", which is of a later stage")
		}
	}
	return problems
}
