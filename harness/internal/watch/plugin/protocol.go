package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// findings reads one run of a detector. Status 1 means findings in both protocols.
func (l launcher) findings(o outcome, protocol scenario.Protocol) ([]reports.Finding, error) {
	// An interpreter also exits 1 when its script dies, and then says so only on standard error.
	if o.status > 1 || o.status == 1 && o.stdout == "" && (o.stderr != "" || protocol != scenario.ExitCodes) {
		return nil, l.crashed(o)
	}
	var found []reports.Finding
	if protocol != scenario.ExitCodes {
		var err error
		found, err = parse(o.stdout)
		if err != nil {
			return nil, fmt.Errorf("%s printed %.200q, which is not findings as JSON: %w", l, o.stdout, err)
		}
		if o.status == 1 && len(found) == 0 {
			return nil, l.crashed(o)
		}
	} else if o.status == 1 {
		line, _, _ := strings.Cut(o.stdout, "\n")
		found = []reports.Finding{{Summary: line}}
	}
	for i := range found {
		f := &found[i]
		f.Cause = cmp.Or(f.Cause, f.ID)
		f.Summary = cmp.Or(f.Summary, "it reports a problem")
		if f.Subject == "" && l.node != nil {
			f.Subject = "node/" + l.node.Name()
		}
		if len(f.Evidence) == 0 {
			f.Evidence = []reports.Evidence{{Source: l.String(), Text: fmt.Sprintf("%.2000s", o.stdout)}}
		}
	}
	return found, nil
}

// parse takes {"findings": [...]} or the list alone. Silence is not a clean result.
func parse(text string) ([]reports.Finding, error) {
	var reply struct {
		Findings json.RawMessage `json:"findings"`
	}
	if strings.HasPrefix(text, "[") {
		reply.Findings = json.RawMessage(text)
	} else if err := json.Unmarshal([]byte(text), &reply); err != nil || reply.Findings == nil {
		return nil, errors.New(`print {"findings": []} when all is well`)
	}
	var findings []reports.Finding
	if err := json.Unmarshal(reply.Findings, &findings); err != nil {
		return nil, err
	}
	for _, f := range findings {
		if f.ID+f.Cause+f.Subject+f.Summary == "" {
			return nil, errors.New("give each finding a summary, a cause or a subject")
		}
		if f.Confidence != "" && f.Confidence != reports.Confirmed && f.Confidence != reports.Likely {
			return nil, fmt.Errorf("a confidence is confirmed or likely, not %q", f.Confidence)
		}
	}
	return findings, nil
}
