package watch

import (
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
)

func TestAnObjectThatCameAndWentBetweenTwoLooksIsAnEdit(t *testing.T) {
	var c course
	reading := lab.Reading{Evidence: &evidence.Set{}, Objects: evidence.Objects{{Kind: "Cohort"}: nil, {Kind: "ClusterQueue"}: nil}}
	c.noteEdits(reading, time.Unix(1, 0))
	reading.Deletions = map[string]int{"Cohort": 1}
	c.noteEdits(reading, time.Unix(2, 0))
	c.noteEdits(reading, time.Unix(3, 0))
	if c.edited["Cohort"].Unix() != 2 || c.edited["ClusterQueue"].Unix() != 1 {
		t.Errorf("got %v", c.edited)
	}
}
