package ingest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/wedge/wedge/harness/internal/collect/slurm"
	"github.com/wedge/wedge/harness/internal/evidence"
)

var slurmWriter = regexp.MustCompile(`^(?:(?:slurm[\w.-]+|srun): |\[[\w.+]+\] )+`)

func (f *file) readSlurmMessage(r record) bool {
	message := r.message[len(slurmWriter.FindString(r.message)):]
	event, nodes, ok := slurm.ReadMessage(message)
	if !ok {
		return false
	}
	event.Time = r.time
	if event.Reason != "" {
		event.Line, f.ofText[r.text] = r.text, r.at
	}
	for _, name := range f.hostsIn(cmp.Or(nodes, r.host), r.at.line) {
		f.slurm.history[name] = slurm.Add(f.slurm.history[name], event)
	}
	return true
}

// joinSlurm believes a command over a log, unless the log goes on to a later resume.
func (g *gatherer) joinSlurm() {
	if len(g.slurm.shown)+len(g.slurm.history) == 0 {
		return
	}
	g.set.Slurm = &evidence.Slurm{History: g.slurm.history}
	for name, events := range g.slurm.history {
		if !slices.ContainsFunc(events, func(e evidence.SlurmEvent) bool { return e.Time.IsZero() }) {
			slices.SortStableFunc(events, func(a, b evidence.SlurmEvent) int { return a.Time.Compare(b.Time) })
		}
		last := events[len(events)-1]
		switch node, shown := g.slurm.shown[name]; {
		case shown && last.Reason == "" && !node.since.IsZero() && last.Time.After(node.since):
			delete(g.slurm.shown, name)
		case name == evidence.SomeNode && len(g.slurm.shown)+len(g.slurm.history) > 1:
		case last.Reason != "" && (!shown || node.OutOfService() && node.Reason == ""):
			g.slurm.shown[name] = shownNode{SlurmNode: evidence.SlurmNode{Name: name, HostName: name, State: []string{"DRAIN"}, Reason: last.Reason, Logged: last.Line}}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.slurm.shown)) {
		node := g.slurm.shown[name]
		g.set.Slurm.Nodes = append(g.set.Slurm.Nodes, node.SlurmNode)
		if node.from != nil {
			g.ofSubject["node/"+name] = append(g.ofSubject["node/"+name], node.from)
		}
	}
}
