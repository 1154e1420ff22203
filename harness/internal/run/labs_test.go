package run

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// A countingHost notes which kind clusters are opened, and counts the labs of all kinds. In each, an arm takes a minute and cannot be judged.
type countingHost struct {
	fakeHost
	lab.Lab
	atOnce int
	// lacksImages names a scenario whose images cannot be had.
	lacksImages string

	mu                   sync.Mutex
	clusters             [][]*job
	running, mostRunning int
	builtLate            bool
	gotBatchImages       bool
}

func (h *countingHost) labsAtOnce() int { return h.atOnce }

func (h *countingHost) getImages(_ context.Context, jobs []*job) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.builtLate = h.builtLate || len(h.clusters) > 0
	h.gotBatchImages = h.gotBatchImages || jobs[0].arm().Lab.Kind == nil
	if jobs[0].scenario() == h.lacksImages {
		return errors.New("no such release")
	}
	return nil
}

func (h *countingHost) open(_ context.Context, jobs []*job) (lab.Lab, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if jobs[0].arm().Lab.Kind != nil {
		h.clusters = append(h.clusters, jobs)
	}
	h.running++
	h.mostRunning = max(h.mostRunning, h.running)
	return h, nil
}

func (*countingHost) Reserve(context.Context, scenario.Arm) (lab.Sandbox, error) {
	<-time.After(time.Minute)
	return nil, errors.New("it was only counted")
}

func (h *countingHost) Close(context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.running--
	return nil
}

func (h *countingHost) run(t *testing.T, names ...string) reports.Result {
	t.Helper()
	var options Options
	for _, name := range names {
		doc, err := scenario.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		options.Entries = append(options.Entries, Entry{Document: doc})
	}
	return runOn(t, h, options)
}

func TestTheCatalogueKeepsSeveralLabsAtWork(t *testing.T) {
	one := &countingHost{atOnce: 1}
	several := &countingHost{atOnce: 3}
	one.run(t, scenario.Catalogue()...)
	several.run(t, scenario.Catalogue()...)
	// Slurm and HTCondor run even beside an only lab.
	if one.mostRunning != 2 || several.mostRunning != 3 {
		t.Errorf("%d and %d labs ran at once; want 2 and 3", one.mostRunning, several.mostRunning)
	}
	if !slices.IsSortedFunc(several.clusters, func(a, b []*job) int { return len(b) - len(a) }) {
		t.Error("a large lab was left for the end")
	}
	if several.builtLate {
		t.Error("images were got while a lab was running")
	}
	if !several.gotBatchImages {
		t.Error("the images of Slurm and HTCondor were left to be built beside running arms")
	}
	if slices.ContainsFunc(several.clusters[0], func(j *job) bool { return j.arm().Exclusive() }) {
		t.Error("an arm still takes the whole of the largest lab")
	}
	if got, want := len(slices.Concat(several.clusters...)), len(slices.Concat(one.clusters...)); got != want {
		t.Errorf("several labs got %d arms, and one got %d", got, want)
	}
	for _, jobs := range several.clusters {
		for _, j := range jobs {
			if slices.ContainsFunc(j.peers, func(peer *job) bool { return !slices.Contains(jobs, peer) }) {
				t.Errorf("%s is compared with an arm in another lab", j.title())
			}
		}
	}
}

func TestAFewScenariosShareOneLab(t *testing.T) {
	h := &countingHost{atOnce: 3}
	h.run(t, "webhook-down", "gpu-xid", "etcd-full")
	if len(h.clusters) != 1 {
		t.Errorf("they got %d labs", len(h.clusters))
	}
}

func TestMissingImagesStopOnlyTheirOwnLab(t *testing.T) {
	h := &countingHost{atOnce: 3, lacksImages: "lws-restart-missed"}
	var report strings.Builder
	h.run(t, h.lacksImages, "gpu-xid").WriteText(&report, false)
	if len(h.clusters) != 1 || h.clusters[0][0].scenario() != "gpu-xid" {
		t.Errorf("%d labs were opened; want that of gpu-xid alone", len(h.clusters))
	}
	if !strings.Contains(report.String(), "no such release") {
		t.Errorf("the report does not give the reason:%s", report.String())
	}
}

func TestKindLabsTakeThePlaceOfSlurmAndHTCondor(t *testing.T) {
	h := &countingHost{atOnce: 3}
	h.run(t, "fuse-stuck-terminating", "dra-driver-gone", "kueue-failed-index-quota")
	if h.mostRunning != 3 {
		t.Errorf("with no such arms, %d kind labs ran at once; want 3", h.mostRunning)
	}
}

func TestOnlyALongRunGetsSpareWorkers(t *testing.T) {
	for _, test := range []struct{ wanted, room, want int }{
		{wanted: 3, room: 6, want: 3},
		{wanted: 15, room: 6, want: 6},
		{wanted: 200, room: 6, want: 8},
		{wanted: 200, room: 2, want: 2},
	} {
		if got := workersFor(test.wanted, test.room); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
