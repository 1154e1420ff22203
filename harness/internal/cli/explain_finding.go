package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// findingNamed reads ID, ID/CAUSE, or ID / CAUSE as `wedge diagnose` prints it.
func findingNamed(name string) (detector detect.Detector, cause string, found bool) {
	id, cause, _ := strings.Cut(strings.ReplaceAll(name, " ", ""), "/")
	for _, d := range detect.All() {
		if d.ID == id {
			return d, cause, true
		}
	}
	return detect.Detector{}, "", false
}

// explainFinding gives one cause, or all if none stands out, with the scenarios that reproduce each.
func explainFinding(out io.Writer, detector detect.Detector, only string) error {
	if known := detect.Causes(detector.ID); only != "" && !slices.Contains(known, only) {
		return suggest.Unknown("cause", only, known)
	}
	fmt.Fprintf(out, "%s: %s\n", detector.ID, detector.Summary)
	for _, cause := range detector.Causes {
		if !slices.Contains([]string{"", detect.Unknown, cause.Name}, only) {
			continue
		}
		fmt.Fprintf(out, "\n%s\n  %s\n", cause.Name, cause.Meaning)
		proofs := catalogue.BuiltinProofs().Of(detector.ID, cause.Name)
		for _, proof := range proofs {
			fmt.Fprintf(out, "  reproduce: wedge run %s --arm %s\n", proof.Scenario, proof.Arm)
		}
		if len(proofs) == 0 {
			fmt.Fprintln(out, "  No arm expects it: it has been seen only in sample files.")
		}
	}
	return nil
}
