package explore

import (
	"regexp"
	"slices"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/reports"
)

const (
	firstReplays = 2
	// A breach that comes in half of all runs is missed in so many less than once in fifty.
	mostReplays  = 6
	finalReplays = 3
)

type stage int

const (
	// isolating finds which of the trials that saw a crash has caused it.
	isolating stage = iota
	// replayingPlain tries the breach without the trial's settings.
	replayingPlain
	replaying
	shrinking
	// confirming runs the scenario as it will be handed over.
	confirming
	closed
)

// An inquiry replays one breach, and shrinks it while the same invariant still breaks.
type inquiry struct {
	breach
	rule scenario.Invariant
	// witnesses are the breaches of all the trials that saw the same crash, while it is not known which caused it.
	witnesses []breach
	// seconds is when it was first seen, and duplicates how often since.
	seconds    float64
	duplicates int

	stage    stage
	replays  exploration.Replays
	shrinker shrinker
	shrunk   bool
	// longer are the plans that it has been shrunk from, with their replays. The latest is last.
	longer []replayed
	// control is the verdict of the arm without the last move.
	control reports.Verdict
	allowed []reports.Finding

	// folder is where its scenario is saved, under the search's own, and saved tells whether that is up to date.
	folder, saved string
}

type replayed struct {
	breach
	replays exploration.Replays
}

// An attempt is one run for an inquiry.
type attempt struct {
	plan plan
	// dropped has the ids of the moves that it leaves out.
	dropped []int
	// again is the breach, if it came. judged is unset if the run says nothing.
	again  *breach
	judged bool
}

func cameAgain(a attempt) bool { return a.again != nil }

func newInquiry(b breach, rule scenario.Invariant) *inquiry {
	q := &inquiry{breach: b, rule: rule}
	if isAboutCrashes(rule) {
		q.witnesses = []breach{b}
	}
	return q
}

// isAboutCrashes tells whether trials that run side by side would all see one's breach.
func isAboutCrashes(rule scenario.Invariant) bool {
	return slices.ContainsFunc(rule.Expressions(), (*condition.Expr).ReadsControllers)
}

// begin also follows isolating.
func (q *inquiry) begin() {
	if len(q.witnesses) > 1 {
		return
	}
	if len(q.witnesses) == 1 {
		q.breach = q.witnesses[0]
		q.plan.alone = true
	}
	if q.across != nil && q.rule.Unchanged == nil {
		q.plan = q.plan.endingWith(q.across.Across, q.across.AcrossAsWritten)
		q.shrinker.needed = []int{len(q.plan.moves) - 1}
	}
	switch {
	case len(q.plan.moves) == 0:
		q.stage = closed // the set-up alone breaks it, so there is no cause to leave out
	case q.plan.settings != nil && len(q.plan.settings.Steps) > 0:
		q.stage = replayingPlain
	default:
		q.stage = replaying
	}
}

func (q *inquiry) confirmed() bool { return q.replays.Reproduced > 0 }

// slow tells whether its runs need rounds of their own. Others must not wait for a restart, or see it crash.
func (q *inquiry) slow() bool { return q.witnesses != nil || q.across != nil || q.plan.needsLab() }

// copies is for runs that go side by side. Of those that cannot, fewer are tried.
func (q *inquiry) copies(p plan, count int) []attempt {
	if p.needsLab() {
		count = max(1, count-1)
	}
	return slices.Repeat([]attempt{{plan: p}}, count)
}

// firstAttempts begin to shrink the plan beside its first replays, where there is room.
func (q *inquiry) firstAttempts(p plan) []attempt {
	if q.slow() {
		return q.copies(p, firstReplays)
	}
	return append(q.copies(p, firstReplays), guesses(p)...)
}

// due lists the runs of the present stage.
func (q *inquiry) due() (attempts []attempt) {
	switch q.stage {
	case isolating:
		// A third takes no longer than a half to find one culprit, and less to find one of many.
		for _, witness := range q.witnesses[:max(1, len(q.witnesses)/3)] {
			attempts = append(attempts, attempt{plan: witness.plan})
		}
	case replayingPlain:
		plain := q.plan
		plain.settings = nil
		return q.firstAttempts(plain)
	case replaying:
		if q.replays.Tried == 0 {
			return q.firstAttempts(q.plan)
		}
		return q.copies(q.plan, max(firstReplays, 2*q.replays.Tried))
	case shrinking:
		return q.shrinker.due(q.plan)
	case confirming:
		return q.copies(q.plan, finalReplays)
	case closed:
	}
	return attempts
}

// learn takes the results of due, and goes on to the next stage.
func (q *inquiry) learn(attempts []attempt) {
	switch q.stage {
	case isolating:
		if slices.ContainsFunc(attempts, cameAgain) {
			q.witnesses = q.witnesses[:len(attempts)]
		} else {
			q.witnesses = q.witnesses[len(attempts):]
		}
		q.begin()
	case replayingPlain:
		q.stage = replaying
		if slices.ContainsFunc(attempts, cameAgain) {
			q.plan.settings = nil
			q.learnReplays(attempts)
		}
	case replaying:
		q.learnReplays(attempts)
	case shrinking:
		if shorter := q.shrinker.learn(attempts); shorter != nil {
			q.goOnFrom(*shorter)
		}
		q.shrinkOn()
	case confirming:
		q.confirm(attempts)
	case closed:
	}
}

// confirm takes the last cut back if the breach has stopped coming. One lucky run is enough to shrink a sure breach to a rare race.
func (q *inquiry) confirm(attempts []attempt) {
	q.count(attempts)
	missed := slices.ContainsFunc(attempts, func(a attempt) bool { return a.judged }) && !slices.ContainsFunc(attempts, cameAgain)
	if !missed || len(q.longer) == 0 {
		q.stage = closed
		return
	}
	last := q.longer[len(q.longer)-1]
	q.longer = q.longer[:len(q.longer)-1]
	q.breach = last.breach
	q.replays = last.replays
}

// goOnFrom counts the run in which a shorter plan broke the invariant as its first replay.
func (q *inquiry) goOnFrom(shorter breach) {
	if q.confirmed() {
		q.longer = append(q.longer, replayed{q.breach, q.replays})
	}
	q.breach = shorter
	q.replays = exploration.Replays{Tried: 1, Reproduced: 1}
}

func (q *inquiry) count(attempts []attempt) {
	for _, a := range attempts {
		if a.judged {
			q.replays.Tried++
		}
		if a.again != nil {
			q.replays.Reproduced++
		}
	}
}

func (q *inquiry) learnReplays(attempts []attempt) {
	before := q.replays.Tried
	q.count(slices.DeleteFunc(slices.Clone(attempts), func(a attempt) bool { return a.dropped != nil }))
	best := shortest(attempts)
	switch {
	case q.confirmed() || best.again != nil:
		q.shrinker.race = q.replays.Reproduced < q.replays.Tried
		if best.dropped != nil {
			q.goOnFrom(*best.again)
		}
		q.shrinkOn()
	case q.replays.Tried >= mostReplays || q.replays.Tried == before || q.slow() && q.replays.Tried > 1:
		q.stage = closed
	}
}

func (q *inquiry) shrinkOn() {
	q.stage = shrinking
	if len(q.shrinker.due(q.plan)) == 0 {
		q.shrunk = true
		q.stage = confirming
	}
}

var firstQuoted = regexp.MustCompile(`"[^"]*"`)

// panicOf is the same for two crashes of one bug.
func panicOf(b breach) string { return firstQuoted.FindString(b.seen) }

// explains tells whether another breach is probably this one again.
func (q *inquiry) explains(other *inquiry) bool {
	if isAboutCrashes(q.rule) {
		alive := q.stage != closed || q.confirmed()
		return alive && other.invariant == q.invariant && panicOf(other.breach) == panicOf(q.breach)
	}
	essence := q.plan.essence()
	// A restart shows whatever stale state has kept from happening.
	sameRule := other.invariant == q.invariant || other.rule.Unchanged != nil && len(essence) > 0
	return q.shrunk && q.stage == closed && sameRule && other.plan.does(essence) && other.plan.settings.include(q.plan.settings)
}
