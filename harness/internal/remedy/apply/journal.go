package apply

import (
	"encoding/json"
	"io"
	"time"

	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/reports"
)

// A journalLine has either an action that is about to begin, or what became of a plan.
type journalLine struct {
	SchemaVersion int          `json:"schemaVersion"`
	Time          time.Time    `json:"time"`
	Cluster       string       `json:"cluster"`
	Subject       string       `json:"subject"`
	Action        string       `json:"action,omitempty"`
	Evicts        []string     `json:"evicts,omitempty"`
	Step          *remedy.Step `json:"step,omitempty"`
}

// JournalTo returns a Journal that writes a line of JSON before each action and after each plan.
func JournalTo(out io.Writer, cluster string) func(Entry) error {
	return func(entry Entry) error {
		if entry.Plan != nil {
			return nil
		}
		line := journalLine{SchemaVersion: reports.SchemaVersion, Time: time.Now().UTC(), Cluster: cluster, Subject: entry.Subject, Step: entry.Step}
		if entry.Action != nil {
			line.Action = entry.Action.Description
			line.Evicts = entry.Action.Evicts
		}
		return json.NewEncoder(out).Encode(line)
	}
}
