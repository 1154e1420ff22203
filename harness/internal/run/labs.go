package run

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/wedge/wedge/harness/internal/lab/kind"
	"github.com/wedge/wedge/harness/internal/scenario"
)

// A lab takes about as long to start as two arms take to run, so only this many are sure to pay for another.
const armsWorthALab = 8

// runAll starts the kind labs one after another, and keeps as many at work as the host has room for.
// Slurm and HTCondor, which mostly wait, run beside them once the first is up, and count as one lab if there is room for several.
func (r *runner) runAll(ctx context.Context) {
	var jobs []*job
	for _, entry := range r.Entries {
		jobs = append(jobs, r.plan(entry)...)
	}
	clusters, batchJobs := groupByLab(jobs)
	room := make(chan struct{}, r.host.labsAtOnce())
	sideBySide := cap(room) > 1
	if sideBySide {
		clusters = r.withImages(ctx, largestFirst(exclusiveApart(clusters)))
	}
	if len(clusters) > 0 && len(batchJobs) > 0 {
		_ = r.host.getImages(ctx, batchJobs) // an arm whose image is missing asks again, and reports it
	}
	var labs sync.WaitGroup
	startBatch := sync.OnceFunc(func() {
		if sideBySide {
			room <- struct{}{}
		}
		labs.Go(func() {
			r.runInLab(ctx, r.schedule(batchJobs), func() {})
			if sideBySide {
				<-room
			}
		})
	})
	for _, sharing := range clusters {
		room <- struct{}{}
		opened := make(chan struct{})
		labs.Go(func() {
			r.runInLab(ctx, r.schedule(sharing), sync.OnceFunc(func() { close(opened) }))
			<-room
		})
		<-opened
		startBatch()
	}
	startBatch()
	labs.Wait()
}

// withImages gets every cluster's images before any arm starts, since a build would overload the host under the arms of another lab.
// It returns the clusters that have them.
func (r *runner) withImages(ctx context.Context, clusters [][]*job) [][]*job {
	if len(clusters) < 2 {
		return clusters
	}
	return slices.DeleteFunc(clusters, func(jobs []*job) bool {
		err := r.host.getImages(ctx, jobs)
		if err != nil {
			r.labTrouble(jobs, r.labFailure(ctx, err))
		}
		return err != nil
	})
}

// A clusterKey is the same for arms that can share a kind cluster.
type clusterKey struct {
	versions  string
	additions string
}

// groupByLab returns the jobs of each kind cluster, and then those of Slurm and HTCondor.
func groupByLab(jobs []*job) (clusters [][]*job, batch []*job) {
	var keys []clusterKey
	for _, j := range jobs {
		wanted := j.arm().Lab.Kind
		if wanted == nil {
			batch = append(batch, j)
			continue
		}
		key := clusterKey{fmt.Sprint(wanted.Versions.OfCluster()), kind.SpecOf(wanted).Additions.Digest()}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
			clusters = append(clusters, nil)
		}
		i := slices.Index(keys, key)
		clusters[i] = append(clusters[i], j)
	}
	return clusters, batch
}

// exclusiveApart gives a second lab to the scenarios that need a whole one, if there are many. In the first, they would leave most workers idle.
// A scenario's arms stay together, so that they are compared in one lab.
func exclusiveApart(clusters [][]*job) (labs [][]*job) {
	for _, jobs := range clusters {
		var shared, apart []*job
		for _, j := range jobs {
			if j.doc.hasExclusiveArm() {
				apart = append(apart, j)
			} else {
				shared = append(shared, j)
			}
		}
		// The shared arms run several at once, so it takes more of them to keep the first lab at work.
		if len(apart) < armsWorthALab || len(shared) < 4*armsWorthALab {
			labs = append(labs, jobs)
			continue
		}
		labs = append(labs, shared, apart)
	}
	return labs
}

// largestFirst leaves the labs with the fewest arms for the end, so that the run does not end with one long lab on an idle host.
func largestFirst(clusters [][]*job) [][]*job {
	slices.SortStableFunc(clusters, func(a, b []*job) int { return len(b) - len(a) })
	return clusters
}

func (e Entry) hasExclusiveArm() bool { return slices.ContainsFunc(e.Arms, scenario.Arm.Exclusive) }
