package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     float64 `xml:"time,attr"`
}

type junitRun struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Time      float64       `xml:"time,attr"`
	Failure   *junitProblem `xml:"failure"`
	Error     *junitProblem `xml:"error"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junit has a suite for each scenario and a case for each arm. Inconclusive is an error, so that no CI shows it green.
func (r Result) junit() ([]byte, error) {
	run := junitRun{junitCounts: junitCounts{Name: "wedge", Time: r.Seconds}}
	scenarios, uses := r.Scenarios, map[string]int{}
	if problems := r.problems(); len(problems) > 0 {
		scenarios = append([]Scenario{{Name: "wedge report", Problems: problems}}, scenarios...)
	}
	for _, s := range scenarios {
		// Merged runs may each have a folder of this name.
		name := cmp.Or(s.Folder, s.Name)
		uses[name]++
		if uses[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, uses[name])
		}
		suite := s.junit(name)
		run.Tests, run.Failures, run.Errors = run.Tests+suite.Tests, run.Failures+suite.Failures, run.Errors+suite.Errors
		run.Suites = append(run.Suites, suite)
	}
	text, err := xml.MarshalIndent(run, "", "  ")
	return slices.Concat([]byte(xml.Header), text, []byte("\n")), err
}

func (s Scenario) junit(name string) junitSuite {
	suite := junitSuite{junitCounts: junitCounts{Name: name, Time: s.Seconds}}
	for _, program := range slices.Sorted(maps.Keys(s.Versions)) {
		suite.Properties = append(suite.Properties, junitProperty{"version." + program, s.Versions[program]})
	}
	for _, standIn := range s.StandIns {
		suite.Properties = append(suite.Properties, junitProperty{"standIn", standIn})
	}
	arms := s.Arms
	if len(s.Problems) > 0 {
		arms = append([]Arm{{Name: "lab", Verdict: Inconclusive, Problems: s.Problems}}, arms...)
	}
	for _, arm := range arms {
		var story strings.Builder
		printer{out: &story}.arm(arm)
		c := junitCase{Name: arm.Name, ClassName: name, Time: arm.Seconds}
		switch problem := (&junitProblem{Message: oneLine(arm.reason()), Text: story.String()}); arm.Verdict {
		case Pass:
			c.Output = story.String()
		case Fail:
			c.Failure, suite.Failures = problem, suite.Failures+1
		default:
			c.Error, suite.Errors = problem, suite.Errors+1
		}
		suite.Cases = append(suite.Cases, c)
		suite.Tests++
	}
	return suite
}

func (a Arm) reason() string {
	if i := slices.IndexFunc(a.Checks, func(c Check) bool { return !c.Passed }); i >= 0 {
		return "not so: " + a.Checks[i].What
	}
	return firstLine(a.Problems)
}
