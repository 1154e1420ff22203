package remedy

import "slices"

// Risks are in rising order.
var Risks = []string{"low", "medium", "high"}

// Status is what became of a plan.
type Status string

// The statuses.
const (
	Planned  Status = "planned"
	Withheld Status = "withheld" // the policy does not allow it
	Refused  Status = "refused"  // a precondition does not hold
	Done     Status = "done"
	Failed   Status = "failed"
	NoRemedy Status = "no-remedy" // a finding that is left to a person
	Unneeded Status = "unneeded"  // the plan has no actions
)

// A Step is one plan, or one refusal, for one subject.
type Step struct {
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Plan    *Plan  `json:"plan,omitempty"`
	// Reason says why it is not done.
	Reason string `json:"reason,omitempty"`
	// Finding is the id of a finding that has no remedy.
	Finding string `json:"finding,omitempty"`
	// Unverified is set if it failed because the evidence showed that the plan's check does not hold.
	Unverified bool `json:"unverified,omitempty"`
	// State says how far a failed plan got, and names each node that a plan leaves cordoned.
	State []string `json:"state,omitempty"`
}

// A Remediation is the output of `wedge remediate -o json`.
type Remediation struct {
	SchemaVersion int    `json:"schemaVersion"`
	Steps         []Step `json:"steps"`
}

// Exceeds tells whether the plan is riskier than allowed.
func (p Plan) Exceeds(maxRisk string) bool {
	return slices.Index(Risks, p.Risk) > slices.Index(Risks, maxRisk)
}
