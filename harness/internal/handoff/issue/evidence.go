package issue

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/handoff/recipe"
	"github.com/wedge/wedge/harness/internal/report/timeline"
)

const (
	mostMoments = 24
	// A state that passes more quickly is only the way to the next.
	shortestState = 2 * time.Second
)

type moment struct {
	at   time.Duration
	what string
}

func (r *report) timeline() string {
	if len(r.recording.Entries) == 0 {
		return ""
	}
	start := r.recording.Entries[0].Time
	end := r.outcome.Time.Sub(start)
	var moments []moment
	for _, step := range r.taken {
		what := step.Sentence
		if step.Script != "" && strings.HasSuffix(what, ":") {
			first, _, _ := strings.Cut(step.Script, "\n")
			what += " " + clip(first, 100)
		}
		if !step.Began.IsZero() {
			moments = append(moments, moment{step.Began.Sub(start), what})
		}
	}
	var lanes timeline.Timeline
	for _, e := range r.recording.Entries {
		lanes.Add(e)
		if e.Symptom != nil {
			moments = append(moments, moment{e.Symptom.Onset.Sub(start), "The problem is present from here on."})
		}
	}
	moments = append(moments, changesIn(&lanes, end)...)
	slices.SortStableFunc(moments, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	rows := [][]string{{"seconds", "what happened"}}
	for i, m := range moments {
		if i < mostMoments-4 || i >= len(moments)-4 {
			rows = append(rows, []string{fmt.Sprintf("%.0f", m.at.Seconds()), m.what})
		} else if i == mostMoments-4 {
			rows = append(rows, []string{"", fmt.Sprintf("(%d more changes)", len(moments)-mostMoments)})
		}
	}
	return "**Timeline of the recorded run, from " + start.UTC().Format(time.TimeOnly) + " UTC**\n\n" + tableOf(rows)
}

func changesIn(lanes *timeline.Timeline, end time.Duration) (moments []moment) {
	nouns := map[timeline.Group]string{timeline.Pods: "pod ", timeline.Jobs: "job ", timeline.Nodes: "node "}
	for _, group := range []timeline.Group{timeline.Workloads, timeline.Jobs, timeline.Pods, timeline.Nodes} {
		drawn, _ := lanes.In(group, mostMoments)
		for _, lane := range drawn {
			if strings.HasPrefix(lane.Name, "job/") {
				continue // its Workload and its pods say the same
			}
			for i, span := range lanes.Spans(lane) {
				unremarkable := i == 0 && group == timeline.Nodes && span.Tone != timeline.Broken
				fleeting := span.To-span.From < shortestState || span.Text == "starting"
				if span.From <= end && !unremarkable && !fleeting {
					state := strings.Replace(span.Text, "overdue 10s+", "still there, 10 seconds after its grace period", 1)
					moments = append(moments, moment{span.From, nouns[group] + strings.Replace(lane.Name, "workload/", "Workload of ", 1) + ": " + state})
				}
			}
		}
	}
	return moments
}

const (
	objectsPerKind = 2
	longestStatus  = 3500
)

// statusOnly is what a maintainer reads of an object whose manifest is above.
type statusOnly struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Name              string   `json:"name"`
		DeletionTimestamp string   `json:"deletionTimestamp,omitempty"`
		Finalizers        []string `json:"finalizers,omitempty"`
	} `json:"metadata"`
	Status json.RawMessage `json:"status,omitempty"`
}

// tellsNothing has the fields of a status that are left out.
var tellsNothing = map[string][]string{"Pod": {
	"lastProbeTime", "observedGeneration", "volumeMounts", "resources", "allocatedResources", "user",
	"image", "imageID", "containerID", "hostIP", "hostIPs", "podIP", "podIPs", "qosClass",
}}

// involved gives the objects of a kind that are in trouble, and then, but for pods, the others.
func (r *report) involved(kind string) (objects []json.RawMessage) {
	for _, t := range representatives(r.troubles, 1) {
		if t.kind == kind {
			objects = append(objects, r.outcome.Object(kind, t.name))
		}
	}
	for _, object := range r.outcome.Objects(kind) {
		if kind != "Pod" && !slices.ContainsFunc(objects, func(other json.RawMessage) bool { return slices.Equal(other, object) }) {
			objects = append(objects, object)
		}
	}
	return objects[:min(len(objects), objectsPerKind)]
}

// statuses gives those of the pods in trouble, and of what manages them.
func (r *report) statuses() string {
	var documents []string
	kinds := []string{"Pod", "Workload", "Job", "JobSet", "ClusterQueue"}
	for _, kind := range r.recipe.Kinds() {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		for _, object := range r.involved(kind) {
			var shown statusOnly
			if json.Unmarshal(object, &shown) == nil {
				shown.Kind = kind
				content, _ := json.Marshal(shown) // it was read as JSON
				documents = append(documents, strings.TrimSpace(clip(recipe.ShortYAML(content, tellsNothing[kind]...), longestStatus)))
			}
		}
	}
	if documents == nil {
		return ""
	}
	return folded("The status of the objects involved", block("yaml", strings.Join(documents, "\n---\n")))
}
