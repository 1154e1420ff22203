package batch

import (
	"fmt"
	"strings"

	"github.com/wedge/wedge/harness/internal/collect/condor"
)

type condorLab struct{}

func (condorLab) files(spec Spec, host, _ string) map[string]string {
	daemons := "DAEMON_LIST = MASTER, STARTD\n"
	if host == controller {
		daemons = "DAEMON_LIST = MASTER, COLLECTOR, NEGOTIATOR, SCHEDD\n"
	}
	// A later line wins. The site's settings do not choose where the pool is, or who runs what.
	conf := fixture("condor/condor.conf") + spec.Settings + "\nCONDOR_HOST = controller\nCOLLECTOR_HOST = controller\n" + daemons
	return map[string]string{"/etc/condor/config.d/zz-lab.conf": conf, startPath: fixture("condor/start.sh")}
}

func (condorLab) logs(host string) map[string]string {
	daemons := []string{"master", "startd"}
	if host == controller {
		daemons = []string{"master", "schedd", "negotiator"}
	}
	logs := map[string]string{}
	for _, daemon := range daemons {
		logs[daemon] = fmt.Sprintf(`"$(condor_config_val %s_LOG)"`, strings.ToUpper(daemon))
	}
	return logs
}

func (c condorLab) ready(run runner, spec Spec) (string, error) {
	machines, err := run("condor_status", "-startd", "-autoformat", "Machine")
	for _, worker := range spec.Workers {
		if err == nil && !strings.Contains(machines, worker) {
			err = fmt.Errorf("%s has not joined the pool", worker)
		}
	}
	if err == nil {
		err = c.readQueue(run, &reading{})
	}
	if err != nil {
		return "", err
	}
	banner, err := run("condor_version")
	version, _, _ := strings.Cut(strings.TrimPrefix(banner, "$CondorVersion: "), " ")
	return version, err
}

func (condorLab) readQueue(run runner, into *reading) error {
	text, err := run(condor.JobsCommand...)
	into.condorJobs = condor.ParseJobs(text)
	return err
}
