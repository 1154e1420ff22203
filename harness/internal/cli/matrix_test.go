package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/run"
)

func TestAMatrixHasAnEntryForEachCombination(t *testing.T) {
	entries, err := (&labFlags{set: []string{"kubernetes=v1.33.1"}}).entries([]string{"kueue-failed-index-quota", "slurm-stale-drain"},
		[]string{"kueue=v0.19.0, v0.19.1@localhost:5000/kueue:fix", "jobset=v0.11.0,v0.12.0"})
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, e := range entries {
		got[e.Folder()] = "once"
		if e.Spec.Lab.Kind != nil {
			v := e.Arms[1].Lab.Kind.Versions
			state := "well"
			if e.Arms[1].Broken() {
				state = "broken"
			}
			got[e.Folder()] = strings.Join([]string{v["kubernetes"], v["jobset"], v["kueue"], v["kueueImage"], state}, " ")
		}
	}
	if diff := cmp.Diff(map[string]string{
		"kueue-failed-index-quota_jobset-v0.11.0_kueue-v0.19.0":                          "v1.33.1 v0.11.0 v0.19.0  broken",
		"kueue-failed-index-quota_jobset-v0.12.0_kueue-v0.19.0":                          "v1.33.1 v0.12.0 v0.19.0  broken",
		"kueue-failed-index-quota_jobset-v0.11.0_kueue-v0.19.1-localhost-5000-kueue-fix": "v1.33.1 v0.11.0 v0.19.1 localhost:5000/kueue:fix well",
		"kueue-failed-index-quota_jobset-v0.12.0_kueue-v0.19.1-localhost-5000-kueue-fix": "v1.33.1 v0.12.0 v0.19.1 localhost:5000/kueue:fix well",
		"slurm-stale-drain": "once",
	}, got); diff != "" || len(entries) != len(got) {
		t.Errorf("%d entries: %s", len(entries), diff)
	}
	share, err := shardOf(run.Repeated(entries[:1], 3), "2/3")
	if err != nil || len(share) != 1 || share[0].Folder() != entries[0].Folder()+"_2" {
		t.Errorf("the second of three repeats: %v, %v", share, err)
	}
}

func TestAMatrixRepeatsOnlyAScenarioThatHasTheComponent(t *testing.T) {
	entries, err := (&labFlags{}).entries([]string{"gpu-xid"}, []string{"lws=v0.9.0,v0.10.0", "jobset=v0.11.0,v0.12.0"})
	if err != nil {
		t.Fatal(err)
	}
	var folders []string
	for _, e := range entries {
		folders = append(folders, e.Folder())
	}
	if diff := cmp.Diff([]string{"gpu-xid_jobset-v0.11.0", "gpu-xid_jobset-v0.12.0"}, folders); diff != "" {
		t.Error(diff)
	}
}

func TestFlagsThatDoNotFitAreRefused(t *testing.T) {
	isolate(t)
	const run = "run gpu-xid "
	for line, want := range map[string]string{
		run + "--kubeconfig mine":                              "only into a lab that it creates",
		run + "--matrix kueue":                                 "write it like kueue=",
		run + "--matrix kueu=v0.19.0":                          `did you mean "kueue"`,
		run + "--matrix kueue=0.19":                            "--matrix kueue: \"0.19\" is not a release",
		run + "--matrix kueue=-x:y":                            "not an image's name",
		run + "--matrix kueue=v0.19.0,v0.19.0":                 "once",
		run + "--matrix kueue=v0.19.0 --matrix kueue=v0.19.1":  "once",
		run + "--matrix kueue=v0.19.0 --set kueue=v0.19.1":     "keep one of them",
		"run slurm-stale-drain --matrix kueue=v0.19.0,v0.19.1": "is for kind labs",
		run + "--repeat 0":                                     "from 1 to 1000",
		run + "--repeat 1001":                                  "from 1 to 1000",
		run + "--shard 0/1":                                    "write I/N",
		run + "--shard 2":                                      "write I/N",
		run + "--repeat 2 --shard 3/2":                         "write I/N",
		run + "--repeat 2 --shard 1/3":                         "N at most 2",
		"diagnose a.log --kubeconfig k":                        "give one of",
		"diagnose --slurm --condor":                            "give one of",
		"diagnose a.log --namespace x":                         "--namespace needs --kubeconfig",
		"diagnose a.log --node-agent":                          "--node-agent needs --kubeconfig",
		"diagnose --kubeconfig k --at 2026-05-04T09:10":        "--at needs files",
		"diagnose --kubeconfig k --nodes a":                    "--nodes needs",
		"diagnose a.log --at noon":                             "write it as",
		"diagnose --kubeconfig none":                           "--kubeconfig none:",
		"remediate --apply":                                    "give one of --kubeconfig and --slurm",
		"remediate --kubeconfig k --slurm":                     "give one of --kubeconfig and --slurm",
		"remediate --kubeconfig k --max-nodes 0":               "--max-nodes",
		"remediate --kubeconfig k --max-risk hihg":             `"high"`,
		"remediate --kubeconfig k --hook rebot=x":              "NAME is one of",
		"remediate --kubeconfig k --resumes-per-day 1":         "--resumes-per-day needs --slurm",
		"remediate --slurm --max-nodes 2":                      "--max-nodes needs --kubeconfig",
		"remediate --kubeconfig none --apply":                  "--kubeconfig none:",
		"bundle .":                                             "holds no run",
		"replay .":                                             "no such archive",
		"replay none.tar.gz":                                   "no such archive",
	} {
		if status, stdout, stderr := wedge(t.Context(), line); status != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("wedge %s: status %d, output %q, errors %q; want 2 and %q", line, status, stdout, stderr, want)
		}
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
