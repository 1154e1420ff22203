package page

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/report/timeline"
)

const (
	lanesPerGroup = 14
	mostTicks     = 6
	longestName   = 24
)

// labPrefix begins the name of every node in a kind lab.
var labPrefix = regexp.MustCompile(`^wedge-[a-z0-9]+-`)

// A chart is a timeline laid out in shares of its width.
type chart struct {
	Arm    *arm
	Ticks  []tick
	Stages []stage
	Groups []group
	// End is where the arm ended, which is short of 1 beside a longer one.
	End float64
}

type tick struct {
	At    float64
	Label string
}

// A stage is the marks of one kind.
type stage struct {
	Kind timeline.MarkKind
	Pins []pin
}

type pin struct {
	timeline.Mark
	Left float64
}

type group struct {
	Name    timeline.Group
	Lanes   []lane
	Omitted int
}

type lane struct {
	Name, Short string
	Bars        []bar
}

type bar struct {
	timeline.Span
	Left, Width float64
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func newChart(a *arm, scale time.Duration) chart {
	t := a.Timeline
	scale = max(scale, time.Second)
	share := func(d time.Duration) float64 { return d.Seconds() / scale.Seconds() }
	c := chart{Arm: a, End: share(t.Length)}
	// The last tick needs room for its label.
	for at, step := time.Duration(0), tickStep(scale); share(at) < 0.93; at += step {
		c.Ticks = append(c.Ticks, tick{share(at), fmt.Sprintf("%.0f\u00a0s", at.Seconds())})
	}
	for _, kind := range timeline.MarkKinds {
		s := stage{Kind: kind}
		for _, mark := range t.Marks() {
			if mark.Kind == kind {
				s.Pins = append(s.Pins, pin{mark, share(mark.At)})
			}
		}
		// The first three rows are drawn even if empty, since that is the control arm's point.
		if len(s.Pins) > 0 || slices.Index(timeline.MarkKinds, kind) < 3 {
			c.Stages = append(c.Stages, s)
		}
	}
	for _, name := range timeline.Groups {
		lanes, omitted := t.In(name, lanesPerGroup)
		g := group{Name: name, Omitted: omitted}
		for _, l := range lanes {
			row := lane{Name: l.Name, Short: shorten(l.Name)}
			if name == timeline.Nodes || name == timeline.GPUs {
				row.Short = shorten(labPrefix.ReplaceAllString(l.Name, ""))
			}
			for _, span := range t.Spans(l) {
				row.Bars = append(row.Bars, bar{span, share(span.From), share(span.To - span.From)})
			}
			g.Lanes = append(g.Lanes, row)
		}
		if len(lanes) > 0 {
			c.Groups = append(c.Groups, g)
		}
	}
	return c
}

func tickStep(scale time.Duration) time.Duration {
	for unit := time.Second; ; unit *= 10 {
		for _, times := range []int64{1, 2, 5} {
			if step := time.Duration(times) * unit; scale/step < mostTicks {
				return step
			}
		}
	}
}

// shorten keeps both ends of a name, since names of one kind differ at their ends.
func shorten(name string) string {
	letters := []rune(name)
	if len(letters) <= longestName {
		return name
	}
	return strings.TrimRight(string(letters[:longestName/3]), "-") + "…" + string(letters[len(letters)-longestName/2:])
}
