package ingest

import (
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// A gatherer holds what the files have said, until all are read and it can be joined.
type gatherer struct {
	Options
	set evidence.Set

	pods        []*sighting[*corev1.Pod]
	quiet       []*quietPod
	nodes       []*sighting[*corev1.Node]
	jobs        []*sighting[*batchv1.Job]
	jobSets     []*sighting[*jobset.JobSet]
	workloads   []*sighting[*kueue.Workload]
	localQueues []*sighting[*kueue.LocalQueue]
	notes       map[noteKey]*note
	logs        map[logKey]*podLog
	slurm       slurmState
	condor      map[[2]string]int
	entries     []logEntry
	// hosts maps nodes to physical hosts, as metrics give them.
	hosts map[string]string
	// podNames are as kubelet's log gives them, whose lines about volumes have only the UID.
	podNames map[types.UID]types.NamespacedName
	// gpuReporters has the pod that logged each of the set's GPUErrors, by its index.
	gpuReporters map[int]ref
	saved        []savedRun
	signed       map[signedKey]*signedLine
	// printedSigned has the commands that printed a signed line.
	printedSigned map[string]bool
	// otherAges has the ages that tables give for the set's Others.
	otherAges map[*evidence.OtherObject]time.Duration
	// readFiles had something that was recognised. unreadFiles had nothing, or are damaged.
	readFiles, unreadFiles      []string
	logLines, events, quietPods int

	places
	// captured is when the files were made, if they say. They cannot be older than latest.
	captured, latest time.Time
	// serial orders notes and logs, and unnamedPods counts the pods that have no name.
	serial, unnamedPods int
	versions            map[string]string
	kueueAPI            string
	outside             int
	warnings            []string
	// otherKinds and empty are mentioned only if there was nothing else.
	otherKinds map[string]bool
	empty      []string
}

func newGatherer(options Options) *gatherer {
	return &gatherer{Options: options, notes: map[noteKey]*note{}, logs: map[logKey]*podLog{}, condor: map[[2]string]int{},
		podNames: map[types.UID]types.NamespacedName{}, gpuReporters: map[int]ref{}, otherKinds: map[string]bool{},
		signed: map[signedKey]*signedLine{}, printedSigned: map[string]bool{}, otherAges: map[*evidence.OtherObject]time.Duration{},
		hosts: map[string]string{}, versions: map[string]string{}, slurm: newSlurmState(),
		places: places{ofText: map[string]place{}, ofSubject: map[string][]*origin{}, kept: map[string]int{}},
		set:    evidence.Set{Excerpt: &evidence.Excerpt{At: options.At, Answered: map[evidence.Query]bool{}, JobsListed: map[string]bool{}}}}
}

// detail ranks the forms in which an object can be seen.
type detail int

const (
	mentioned detail = iota
	listed
	described
	whole
)

// A sighting is an object as one place shows it.
type sighting[T metav1.Object] struct {
	object  T
	detail  detail
	origins []*origin
	// These are its creation, the end of its grace period and its last restart, where they are given as times before now.
	age, overdue, restarted *time.Duration
}

func sight[T metav1.Object](object T, d detail, from *origin) *sighting[T] {
	return &sighting[T]{object: object, detail: d, origins: []*origin{from}}
}

// A ref is as much of an object's identity as a message gives.
type ref struct {
	kind, namespace, name string
	uid                   types.UID
	// unnamed tells apart the pods that have neither a name nor a UID.
	unnamed int
}

func (g *gatherer) next() int {
	g.serial++
	return g.serial
}

const mostWarnings = 50

func (g *gatherer) warn(format string, args ...any) {
	if len(g.warnings) < mostWarnings {
		g.warnings = append(g.warnings, fmt.Sprintf(format, args...))
	} else if len(g.warnings) == mostWarnings {
		g.warnings = append(g.warnings, "there are more warnings than these")
	}
}

func (g *gatherer) saw(times ...time.Time) {
	for _, t := range times {
		if t.After(g.latest) {
			g.latest = t
		}
	}
}

// within tells whether something at that time is wanted.
func (g *gatherer) within(t time.Time) bool {
	if g.At.IsZero() || t.IsZero() || t.Sub(g.At).Abs() <= window {
		return true
	}
	g.outside++
	return false
}

func (g *gatherer) zone() *time.Location { return g.At.Location() }
