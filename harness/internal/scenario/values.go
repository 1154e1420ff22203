package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/util/suggest"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// A scalar reads itself from one plain value.
type scalar interface {
	read(d *decoder, node *yaml.Node) error
}

// A Choice is a string with a fixed set of values.
type Choice interface {
	// Choices returns what the string is, and its values.
	Choices() (what string, values []string)
}

// The types that are a Choice.
type (
	FindingID  string
	RemedyID   string
	GPUModel   string
	Confidence string
	Risk       string
	Outcome    string
)

// The outcomes of a remedy.
const (
	Cleared     Outcome = "cleared"
	Ineffective Outcome = "ineffective"
	Harmful     Outcome = "harmful"
	Refused     Outcome = "refused"
)

func (FindingID) Choices() (string, []string)  { return "finding", detect.IDs() }
func (RemedyID) Choices() (string, []string)   { return "remedy", remedy.IDs() }
func (GPUModel) Choices() (string, []string)   { return "GPU model", fakegpu.Models() }
func (Confidence) Choices() (string, []string) { return "confidence", []string{"confirmed", "likely"} }
func (Risk) Choices() (string, []string)       { return "risk", []string{"low", "medium", "high"} }

func (Outcome) Choices() (string, []string) {
	return "outcome", []string{string(Cleared), string(Ineffective), string(Harmful), string(Refused)}
}

// A Duration is written as in Go: 30s, 2m, 1m30s.
type Duration time.Duration

// Scaled is the duration on this host, by its time scale.
func (v Duration) Scaled() time.Duration { return timescale.Of(time.Duration(v)) }

// Or is Scaled, with a fallback for a duration that was not set.
func (v Duration) Or(fallback time.Duration) time.Duration {
	return cmp.Or(v, Duration(fallback)).Scaled()
}

func (v *Duration) read(_ *decoder, node *yaml.Node) error {
	parsed, err := time.ParseDuration(node.Value)
	if err != nil || parsed <= 0 {
		example := "30s"
		if number := leadingNumber.FindStringSubmatch(node.Value); number != nil {
			example = number[1] + "s"
			if number[2] != "" {
				example = number[1] + strings.ToLower(number[2])
			}
		}
		return fmt.Errorf("%q is not a duration above zero; write it like %s, with a unit of ms, s, m or h", node.Value, example)
	}
	*v = Duration(parsed)
	return nil
}

var leadingNumber = regexp.MustCompile(`^([1-9]\d*)\s*(?i:(ms|[smh]))?`)

// A Count is a whole number from 1 to 1000.
type Count int

const maxCount = 1000

func (v *Count) read(_ *decoder, node *yaml.Node) error {
	n, err := strconv.Atoi(node.Value)
	if err != nil || n < 1 || n > maxCount {
		return fmt.Errorf("%q is not a whole number from 1 to %d", node.Value, maxCount)
	}
	*v = Count(n)
	return nil
}

// A Name is fit for a file and for a Kubernetes object.
type Name string

var validName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

func (v *Name) read(_ *decoder, node *yaml.Node) error {
	*v = Name(node.Value)
	if !validName.MatchString(node.Value) {
		return fmt.Errorf("%q is not a name; use up to 63 lower-case letters, digits and inner hyphens", node.Value)
	}
	return nil
}

// A Link is the address of a web page.
type Link string

func (v *Link) read(_ *decoder, node *yaml.Node) error {
	*v = Link(node.Value)
	address, err := url.Parse(node.Value)
	if err != nil || address.Host == "" || !slices.Contains([]string{"http", "https"}, address.Scheme) {
		return fmt.Errorf("%q is not a link; write the whole address, starting with https://", node.Value)
	}
	return nil
}

// An Object is named as for kubectl: KIND/NAME.
type Object string

// Split returns the kind and the name.
func (v Object) Split() (kind, name string) {
	kind, name, _ = strings.Cut(string(v), "/")
	return strings.ToLower(kind), name
}

func (v *Object) read(_ *decoder, node *yaml.Node) error {
	*v = Object(node.Value)
	if kind, name := v.Split(); kind == "" || name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("%q does not name an object; write KIND/NAME, such as job/train", node.Value)
	}
	return nil
}

// A FieldSelector is a Kubernetes field selector.
type FieldSelector string

func (v *FieldSelector) read(_ *decoder, node *yaml.Node) error {
	*v = FieldSelector(node.Value)
	if _, err := fields.ParseSelector(node.Value); err != nil {
		return fmt.Errorf("%q is not a field selector such as status.phase=Failed: %w", node.Value, err)
	}
	return nil
}

// A Selector is a Kubernetes label selector.
type Selector string

// Matches tells whether the selector chooses an object with these labels.
func (v Selector) Matches(set map[string]string) bool {
	selector, err := labels.Parse(string(v))
	return err == nil && selector.Matches(labels.Set(set))
}

func (v *Selector) read(_ *decoder, node *yaml.Node) error {
	*v = Selector(node.Value)
	if _, err := labels.Parse(node.Value); err != nil {
		return fmt.Errorf("%q is not a label selector such as app=train: %w", node.Value, err)
	}
	return nil
}

// A Pattern is a regular expression.
type Pattern string

func (v *Pattern) read(_ *decoder, node *yaml.Node) error {
	*v = Pattern(node.Value)
	_, err := regexp.Compile(node.Value)
	return err
}

// A Worker is written as worker-N, and holds the name of the node that plays it.
type Worker string

// Controller is the one host of a Slurm or HTCondor lab that is no worker.
const Controller Worker = "controller"

// WorkerName is what a scenario calls its node of that index, counted from 0.
func WorkerName(index int) string { return "worker-" + strconv.Itoa(index+1) }

func (d *decoder) workerNames() []string {
	names := make([]string, len(d.bindings.Nodes))
	for i := range names {
		names[i] = WorkerName(i)
	}
	return names
}

func (v *Worker) read(d *decoder, node *yaml.Node) error {
	*v = Controller
	if d.batch && node.Value == string(Controller) {
		return nil
	}
	index := slices.Index(d.workerNames(), node.Value)
	if index < 0 {
		return suggest.Unknown("worker", node.Value, d.workerNames())
	}
	*v = Worker(d.bindings.Nodes[index])
	return nil
}

// Raw is a mapping that is passed on to Kubernetes, as JSON.
type Raw struct {
	JSON []byte
	// Tree is the same mapping with its lines. An Editable has only this.
	Tree *yaml.Node
	At   Place
}

var errNotMapping = errors.New("a mapping is needed here, such as {key: value}")
