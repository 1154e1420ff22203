package recipe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/command"
)

const installBindfs = "command -v bindfs >/dev/null || (apt-get update && apt-get install -y fuse3 bindfs) >/dev/null"

const defaultStepTime = 500 * time.Millisecond

var (
	bucketDaemon = regexp.MustCompile(`wedge-agent bucketfs`)
	// Only a trainer that works alone has a plain equivalent.
	trainer      = regexp.MustCompile(`(?m)wedge-agent train((?: --(?:rank|data|checkpoints|ready-file|step-time|steps) [^\s;&|']+)*)( *(?:[;&|'>]|$))`)
	wedgeProgram = regexp.MustCompile(`\bwedge-agent\b|\bwedge(?:[\s,'"\]]|$)|\bnvidia-smi\b`)
)

func usesWedge(text string) bool { return wedgeProgram.MatchString(text) }

// withPublicPrograms replaces the lab's stand-ins for a FUSE daemon and a trainer.
func (w *writer) withPublicPrograms(script string) string {
	if bucketDaemon.MatchString(script) {
		w.noteChange("Debian's bindfs is the FUSE daemon. The recorded run had a small daemon of its own, which also serves a folder.")
		script = bucketDaemon.ReplaceAllString(script, "bindfs -f")
	}
	return trainer.ReplaceAllStringFunc(script, func(match string) string {
		w.noteChange("A shell loop stands in for the training program.")
		parts := trainer.FindStringSubmatch(match)
		flags := map[string]string{}
		for pair := range slices.Chunk(strings.Fields(parts[1]), 2) {
			flags[pair[0]] = pair[1]
		}
		work := []string{"echo step"}
		if folder := flags["--checkpoints"]; folder != "" {
			work = append(work, fmt.Sprintf("date >%s/rank-%s.ckpt", folder, cmp.Or(flags["--rank"], "0")))
		}
		if file := flags["--ready-file"]; file != "" {
			work = append(work, "touch "+file)
		}
		loop := "while :"
		if steps := flags["--steps"]; steps != "" && steps != "0" {
			loop = `for step in \$(seq ` + steps + `)`
		}
		pause, err := time.ParseDuration(flags["--step-time"])
		if err != nil {
			pause = defaultStepTime
		}
		// Like the trainer, it ends at SIGTERM, even as process 1.
		return fmt.Sprintf(`sh -c "trap \"exit 143\" TERM; %s; do %s; sleep %g; done"%s`, loop, strings.Join(work, "; "), pause.Seconds(), parts[2])
	})
}

// manifest writes an applied object as YAML that needs nothing of the lab's.
func (w *writer) manifest(object json.RawMessage) string {
	return editedYAML(object, func(mapping *yaml.Node) {
		dropFakeGPUs(mapping)
		w.usePublicPrograms(mapping)
	})
}

func valueAt(node *yaml.Node, path ...string) string {
	if _, value := yamlfile.Entry(node, path...); value != nil {
		return value.Value
	}
	return ""
}

// dropFakeGPUs removes the volume through which a pod reaches the lab's GPUs.
func dropFakeGPUs(mapping *yaml.Node) {
	for _, key := range []string{"volumes", "volumeMounts"} {
		if _, list := yamlfile.Entry(mapping, key); list != nil {
			list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool {
				return valueAt(item, "mountPath") == fakegpu.DefaultDir || valueAt(item, "hostPath", "path") == fakegpu.DefaultDir
			})
		}
	}
}

func (w *writer) usePublicPrograms(container *yaml.Node) {
	_, words := yamlfile.Entry(container, "command")
	if words == nil || len(words.Content) == 0 || valueAt(container, "image") != PublicImage {
		return
	}
	var args []string
	for _, word := range words.Content {
		args = append(args, word.Value)
	}
	if _, more := yamlfile.Entry(container, "args"); more != nil {
		for _, word := range more.Content {
			args = append(args, word.Value)
		}
	}
	original := command.Quote(args)
	shell := "sh"
	prefix := "exec "
	if len(args) == 3 && args[1] == "-c" {
		original = args[2]
		shell = args[0]
		prefix = ""
	}
	script := w.withPublicPrograms(original)
	if strings.Contains(script, "bindfs") {
		prefix = installBindfs + "\n" + prefix
	} else if script == original {
		return
	}
	if _, more := yamlfile.Entry(container, "args"); more != nil {
		more.Content = nil
	}
	words.Content = []*yaml.Node{yamlfile.Text(shell), yamlfile.Text("-c"), yamlfile.Text(prefix + script)}
}
