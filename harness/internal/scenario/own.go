package scenario

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// A Detector is one of your own. Give one of program, event and nodeCondition.
type Detector struct {
	// The id of its findings, for `findings`, `allow` and `--without`.
	ID Name `json:"id"`
	// An executable that is run again and again.
	Program *Check `json:"program,omitempty"`
	// The reason of the events that count, on the arm's objects and nodes. It is also the cause.
	Event string `json:"event,omitempty"`
	// The type of a node condition that counts while it is True. Its reason is the cause.
	NodeCondition string `json:"nodeCondition,omitempty"`
}

// An Executable is a program of your own. If it crashes or hangs, the arm is inconclusive.
type Executable struct {
	// Its name and arguments. A word that starts with ./ or ../ is a file, from the scenario's folder; one that starts with /./ is a file by its absolute path.
	Command []Word `json:"command"`
	// Where it runs: host, which is this machine; nodes, which is each of the arm's; or one of them, such as worker-1.
	On Location `json:"on"`
	// How long one run may take. 30s unless set.
	Within Duration `json:"within,omitempty"`
}

// A Check is a program that reports findings.
type Check struct {
	Executable
	// json: it prints findings as `wedge diagnose -o json` does. exit-code: 0 is well and 1 a problem, as for node-problem-detector. json unless set.
	Reports Protocol `json:"reports,omitempty"`
	// The pause between runs. 2s unless set.
	Every Duration `json:"every,omitempty"`
}

// A Protocol is how a program reports.
type Protocol string

// ExitCodes is the protocol of node-problem-detector's custom plug-ins.
const ExitCodes Protocol = "exit-code"

// Choices lists the protocols.
func (Protocol) Choices() (string, []string) { return "protocol", []string{"json", string(ExitCodes)} }

// A Location is Host, EachNode or the name of one node.
type Location string

// The locations that are not one node.
const (
	Host     Location = "host"
	EachNode Location = "nodes"
)

func (v *Location) read(d *decoder, node *yaml.Node) error {
	*v = Location(node.Value)
	if *v == Host || *v == EachNode {
		return nil
	}
	var worker Worker
	if worker.read(d, node) != nil {
		return suggest.Unknown("place", node.Value, append(d.workerNames(), string(Host), string(EachNode)))
	}
	*v = Location(worker)
	return nil
}

// A Word is one of a command's.
type Word struct {
	Text string
	// Path is set, and absolute, if the word names a file of the scenario.
	Path string
}

// absoluteFile tells a file of the scenario from a path such as /bin/sh, which each node has of its own.
const absoluteFile = "/./"

func namesAFile(word string) bool {
	return strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") || strings.HasPrefix(word, absoluteFile)
}

func (v *Word) read(d *decoder, node *yaml.Node) error {
	v.Text = node.Value
	if !namesAFile(v.Text) {
		return nil
	}
	file, err := d.files.open(v.Text)
	if err != nil {
		return err
	}
	v.Path, err = filepath.Abs(d.files.resolve(v.Text))
	return errors.Join(err, file.Close())
}

func (p *Executable) check(d *decoder, node *yaml.Node) {
	if p.On == Host {
		d.files.hostCommands.Store(p.String(), true)
	}
	if first := p.Command[0]; first.Path == "" && (first.Text == "" || strings.Contains(first.Text, " ")) {
		d.failAt(node, "command", fmt.Errorf("%q is no program's name; give each word as an item, as in [jq, -f, ./check.jq], or use [sh, -c, LINE]", first.Text))
	} else if info, err := os.Stat(d.files.resolve(first.Text)); first.Path == "" && !filepath.IsAbs(first.Text) && err == nil && info.Mode().IsRegular() {
		d.failAt(node, "command", fmt.Errorf("write ./%s, to name the file in the scenario's folder", first.Text))
	}
	if path := p.Command[0].Path; path != "" {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o111 == 0 {
			d.failAt(node, "command", fmt.Errorf("%s is not executable; run chmod +x on it, or name its interpreter first", p.Command[0].Text))
		}
	}
}

// String is the command as a shell would take it.
func (p Executable) String() string {
	var words []string
	for _, word := range p.Command {
		words = append(words, word.Text)
	}
	return command.Quote(words)
}

func (v *Detector) check(d *decoder, node *yaml.Node) {
	if kind := d.exactlyOne(node, "a detector", "program", "event", "nodeCondition"); d.batch && kind != "" && kind != "program" {
		d.failAt(node, kind, errors.New("this lab has no Kubernetes; give a program"))
	}
	// A file may be older than a built-in detector of its id, and then keeps its own in that one's place.
	if slices.Contains(detect.IDs(), string(v.ID)) && !detect.NewerID(string(v.ID)) {
		d.failAt(node, "id", fmt.Errorf("%q is a built-in detector; give yours another id", v.ID))
	} else if slices.Contains(d.ownDetectors[slices.Index(d.ownDetectors, string(v.ID))+1:], string(v.ID)) {
		d.failAt(node, "id", fmt.Errorf("two detectors have the id %q; give one another", v.ID))
	}
}

func detectorsIn(root *yaml.Node) (ids []string) {
	if _, list := yamlfile.Entry(root, "spec", "detectors"); list != nil {
		for _, detector := range list.Content {
			ids = append(ids, valueAt(detector, "id"))
		}
	}
	return ids
}

func (v *FindingID) read(d *decoder, node *yaml.Node) error {
	if known := append(detect.IDs(), d.ownDetectors...); !slices.Contains(known, node.Value) {
		return suggest.Unknown("finding", node.Value, known)
	}
	*v = FindingID(node.Value)
	return nil
}

// HostCommands lists what the scenario may run on this machine, outside any lab.
// Steps under an `if` count, since the lab's version is not known yet.
func (doc *Document) HostCommands() []string { return sortedKeys(&doc.files.hostCommands) }
