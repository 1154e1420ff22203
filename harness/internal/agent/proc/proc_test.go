//go:build linux

package proc

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

func TestPodUIDWithEitherCgroupDriver(t *testing.T) {
	const uid = "31d94ca1-5f7f-40c6-b314-864752167e5f"
	for cgroup, want := range map[string]string{
		"0::/kubelet.slice/kubelet-kubepods-besteffort-pod31d94ca1_5f7f_40c6_b314_864752167e5f.slice/cri-containerd-ab.scope": uid,
		"4:memory:/kubepods/burstable/pod" + uid + "/ab":                                                                      uid,
		"0::/system.slice/containerd.service":                                                                                 "",
	} {
		if got := podUID(cgroup); got != want {
			t.Errorf("%s: got %q", cgroup, got)
		}
	}
}

func slurmJobsIn(procs map[string]string) (nodefacts.SlurmHost, error) {
	root := fstest.MapFS{}
	for dir, pids := range procs {
		root[dir+"/cgroup.procs"] = &fstest.MapFile{Data: []byte(pids)}
	}
	return SlurmJobs(root, func(pid int) nodefacts.Task { return nodefacts.Task{PID: pid} })
}

func TestSlurmJobsInEachLayout(t *testing.T) {
	const scope = "system.slice/slurmstepd.scope"
	const nested = "docker.slice/docker-1.scope/hpc.slice/n1_slurmstepd.scope"
	for name, test := range map[string]struct {
		procs map[string]string
		want  nodefacts.SlurmHost
	}{
		"v1": {
			map[string]string{"freezer/slurm/uid_0/job_7/step_batch": "70\n71\n", "memory/slurm/uid_0/job_7/step_batch/task_0": "70\n", "memory/slurm/system": "5\n"},
			nodefacts.SlurmHost{Hierarchy: "freezer/slurm", Jobs: []nodefacts.JobCgroup{
				{ID: 7, Paths: []string{"freezer/slurm/uid_0/job_7", "memory/slurm/uid_0/job_7"}, Tasks: []nodefacts.Task{{PID: 70}, {PID: 71}}}}},
		},
		"v1, with no job left": {map[string]string{"freezer/slurm_n1": ""}, nodefacts.SlurmHost{Hierarchy: "freezer/slurm_n1"}},
		"v2": {
			map[string]string{scope + "/job_8/step_0/user/task_0": "80\n", scope + "/system": "5\n", scope + "/slurmd": "4\n", "system.slice/other.service/job_10": "6\n"},
			nodefacts.SlurmHost{Hierarchy: scope, Jobs: []nodefacts.JobCgroup{{ID: 8, Paths: []string{scope + "/job_8"}, Tasks: []nodefacts.Task{{PID: 80}}}}},
		},
		"26.05, in a container and another slice": {
			map[string]string{nested + "/sEKNKTV3WPV500/step_0": "90\n"},
			nodefacts.SlurmHost{Hierarchy: nested, Jobs: []nodefacts.JobCgroup{
				{SLUID: "sEKNKTV3WPV500", Paths: []string{nested + "/sEKNKTV3WPV500"}, Tasks: []nodefacts.Task{{PID: 90}}}}},
		},
	} {
		got, err := slurmJobsIn(test.procs)
		if diff := cmp.Diff(test.want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestFindingNoJobProvesNothingUnlessTheHierarchyIsUnderstood(t *testing.T) {
	for want, procs := range map[string]map[string]string{
		"has neither":                    {"system.slice/slurmd.service": "4\n70\n"},
		"cannot be found":                {"memory/slurm/uid_0/job_7": ""},
		"no cgroup that Wedge knows":     {"system.slice/slurmstepd.scope/allocation-7/step_0": "70\n"},
		"several of Slurm's hierarchies": {"a.slice/slurmstepd.scope": "", "b.slice/slurmstepd.scope": ""},
	} {
		if _, err := slurmJobsIn(procs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTraceNamesOneMountOrNone(t *testing.T) {
	mount := func(id int, path, fsType string, connection int) Mount {
		return Mount{ID: id, Device: id, Mount: nodefacts.Mount{Path: path, Type: fsType, Connection: connection}}
	}
	mounts := []Mount{mount(1, "/", "ext4", 0), mount(2, "/home", "nfs4", 0), mount(3, "/data", "nfs", 0),
		mount(4, "/hung", "fuse.x", 4), mount(5, "/idle", "fuse.y", 5), mount(6, "/scratch", "lustre", 0)}
	nfs := []string{"rpc_wait_bit_killable+0x1"}
	fuse := []string{"request_wait_answer+0x1"}
	for name, test := range map[string]struct {
		clues Clues
		want  string
	}{
		"a descriptor on NFS":                {Clues{Stack: nfs, InCall: 3}, "/data"},
		"a descriptor on a disk":             {Clues{Stack: []string{"io_schedule"}, InCall: 1}, "/"},
		"a path, with one FUSE mount busy":   {Clues{Stack: fuse}, "/hung"},
		"a number that is no descriptor":     {Clues{Stack: fuse, InCall: 1}, "/hung"},
		"a path, on the only one of a type":  {Clues{Stack: []string{"ptlrpc_set_wait"}}, "/scratch"},
		"a path, and files open on one":      {Clues{Stack: nfs, Open: []int{1, 2}}, "/home"},
		"a path, on one of two":              {Clues{Stack: nfs, Open: []int{2, 3}}, ""},
		"a driver, beside a busy FUSE mount": {Clues{Stack: []string{"os_acquire_rwlock_write"}}, ""},
	} {
		test.clues.Waiting = func(connection int) int { return map[int]int{4: 1}[connection] }
		if got := test.clues.Trace(mounts).Path; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
