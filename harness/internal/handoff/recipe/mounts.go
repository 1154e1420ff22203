package recipe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/verdict/history"
)

var daemonFolders = regexp.MustCompile(`wedge-agent bucketfs ([\w/.-]+) ([\w/.-]+)`)

// prepareMount completes a host's script that starts bindfs, which unlike the lab's daemon makes no folder.
//
// A process can be killed while its request waits for a stopped daemon, but not once a daemon has read it.
// So a mount that is to hang is served from a second one, whose daemon is the one to stop.
func (w *writer) prepareMount(recorded, script string) string {
	folders := daemonFolders.FindStringSubmatch(recorded)
	if folders == nil {
		return script
	}
	source := folders[1]
	point := folders[2]
	hangs := slices.ContainsFunc(w.recording.Entries, func(e history.Entry) bool { return e.Fault != nil && e.Fault.Verb == "hangFuse" })
	if !hangs {
		return fmt.Sprintf("mkdir -p %s %s\n%s", source, point, script)
	}
	w.hasLowerMount = true
	w.noteChange("The mount hangs because a second bindfs, from which it is served, is stopped. The recorded run had one daemon, which stopped answering.")
	lower := strings.TrimSuffix(point, "/") + ".lower"
	script = strings.Replace(script, "bindfs -f "+source, "bindfs -f "+lower, 1)
	return fmt.Sprintf("mkdir -p %[1]s %[2]s %[3]s\nbindfs %[1]s %[3]s\n%[4]s", source, point, lower, script)
}

func hangMount(ended bool) string {
	const lowerDaemon = ` -f '^bindfs [^ ]+ [^ ]+\.lower$'`
	if ended {
		return "pkill -CONT" + lowerDaemon
	}
	return "pkill -STOP" + lowerDaemon
}
