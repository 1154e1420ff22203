//go:build linux

package proc

import (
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

func TestJobCgroupsOnV1AndV2(t *testing.T) {
	procs := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	got := JobCgroups(fstest.MapFS{
		"freezer/slurm/uid_0/job_7/step_batch/cgroup.procs":                   procs("70\n71\n"),
		"memory/slurm_n1/uid_0/job_7/step_batch/task_0/cgroup.procs":          procs("70\n"),
		"system.slice/slurmstepd.scope/job_8/step_0/user/task_0/cgroup.procs": procs("80\n"),
		"system.slice/n1_slurmstepd.scope/job_9/cgroup.procs":                 procs(""),
		"system.slice/slurmstepd.scope/system/cgroup.procs":                   procs("5\n"),
		"system.slice/other.service/job_10/cgroup.procs":                      procs("6\n"),
	}, func(pid int) nodefacts.Task { return nodefacts.Task{PID: pid} })
	want := []nodefacts.JobCgroup{
		{ID: 7, Paths: []string{"freezer/slurm/uid_0/job_7", "memory/slurm_n1/uid_0/job_7"}, Tasks: []nodefacts.Task{{PID: 70}, {PID: 71}}},
		{ID: 8, Paths: []string{"system.slice/slurmstepd.scope/job_8"}, Tasks: []nodefacts.Task{{PID: 80}}},
		{ID: 9, Paths: []string{"system.slice/n1_slurmstepd.scope/job_9"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTraceNamesOneMountOrNone(t *testing.T) {
	mount := func(id int, path, fsType string, connection int) Mount {
		return Mount{ID: id, Device: id, Mount: nodefacts.Mount{Path: path, Type: fsType, Connection: connection}}
	}
	mounts := []Mount{mount(1, "/", "ext4", 0), mount(2, "/home", "nfs4", 0), mount(3, "/data", "nfs", 0),
		mount(4, "/hung", "fuse.x", 4), mount(5, "/idle", "fuse.y", 5), mount(6, "/scratch", "lustre", 0)}
	nfs, fuse := []string{"rpc_wait_bit_killable+0x1"}, []string{"request_wait_answer+0x1"}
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
