package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/slurm"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/command"
)

func fixture(path string) string {
	text, _ := fs.ReadFile(fixtures.Files, path) // embedded
	return string(text)
}

type slurmLab struct{}

const slurmConf = "/etc/slurm/slurm.conf"

var slurmTimeOuts = regexp.MustCompile(`(?im)^([ \t]*(?:KillWait|MessageTimeout|UnkillableStepTimeout)[ \t]*=[ \t]*)(\d+)`)

// A site's slurm.conf names its own hosts, files, services and programs, none of which the lab has.
var siteOnly = []string{
	"nodename", "nodeset", "partitionname", "downnodes", "include", "clustername", "slurmctldhost", "controlmachine", "controladdr", "backup",
	"slurmuser", "slurmduser", "auth", "cred", "statesavelocation", "slurmdspooldir", "slurmctldpidfile", "slurmdpidfile", "slurmctldlogfile",
	"slurmdlogfile", "accountingstor", "jobcomp", "topologyplugin", "rebootprogram", "unkillablestepprogram", "mailprog", "plugindir",
}

// overlay returns slurm.conf with a site's settings in place of ours. What it leaves out stays as a comment.
func overlay(ours, site string) string {
	keyOf := func(line string) string {
		key, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line)), "=")
		return strings.TrimSpace(key)
	}
	var theirs strings.Builder
	set := map[string]bool{}
	for line := range strings.Lines(strings.ReplaceAll(site, "\\\n", " ") + "\n") {
		if key := keyOf(line); slices.ContainsFunc(siteOnly, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			line = "# not for the lab: " + line
		} else {
			set[key] = true
		}
		theirs.WriteString(line)
	}
	var merged strings.Builder
	for line := range strings.Lines(ours) {
		if !set[keyOf(line)] {
			merged.WriteString(line)
		}
	}
	return merged.String() + theirs.String()
}

func (slurmLab) files(spec Spec, _, secret string) map[string]string {
	nodes := fmt.Sprintf("worker-[1-%d]", len(spec.Workers))
	gres := ""
	if spec.GPUs > 0 {
		gres = fmt.Sprintf(" Gres=gpu:%d", spec.GPUs)
	}
	conf := overlay(fixture("slurm/slurm.conf"), spec.Settings) +
		fmt.Sprintf("NodeName=%s CPUs=1%s\nPartitionName=all Nodes=%s Default=YES\n", nodes, gres, nodes)
	return map[string]string{
		slurmConf: conf, "/etc/slurm/cgroup.conf": "IgnoreSystemd=yes\n", nodeops.Home + "/munge.key": secret,
		startPath: fixture("slurm/start.sh"), nodeops.Home + "/bin/reboot": fixture("slurm/reboot.sh"),
		nodeops.Home + "/bin/restart-slurmd": fixture("slurm/restart-slurmd.sh"),
	}
}

func (slurmLab) logs(host string) map[string]string {
	if host == controller {
		return map[string]string{"slurmctld": "/shared/slurmctld.log"}
	}
	return map[string]string{"slurmd": "/var/log/slurmd.log"}
}

func (s slurmLab) ready(run runner, _ Spec) (string, error) {
	var state reading
	if err := s.readQueue(run, &state); err != nil {
		return "", err
	}
	for _, node := range state.slurm.Nodes {
		if !slices.Equal(node.State, []string{"IDLE"}) {
			return "", fmt.Errorf("%s is %s %s", node.Name, strings.Join(node.State, "+"), node.Reason)
		}
	}
	version, err := run("sinfo", "--version")
	_, version, _ = strings.Cut(version, " ")
	return version, err
}

func (slurmLab) readQueue(run runner, into *reading) error {
	const divider = "--- jobs ---"
	text, err := run("sh", "-ec", command.Quote(slurm.NodesCommand)+"; echo "+divider+"; "+command.Quote(slurm.JobsCommand))
	nodes, jobs, _ := strings.Cut(text, divider)
	into.slurm = &evidence.Slurm{Nodes: slurm.ParseNodes(nodes)}
	if err == nil && len(into.slurm.Nodes) == 0 {
		err = errors.New("scontrol lists no node")
	}
	if err == nil {
		into.slurm.Jobs, err = slurm.ParseJobs(jobs)
	}
	return err
}
