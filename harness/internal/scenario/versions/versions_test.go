package versions

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/wedge/wedge/fixtures"
)

func TestEveryEntryIsComplete(t *testing.T) {
	for _, c := range Components() {
		for key, value := range map[string]string{"name": c.Name, "title": c.Title, "release": c.Release,
			"image": c.Image, "module": c.Module, "executable": c.Executable, "namespace": c.Namespace} {
			if value == "" {
				t.Errorf("%s has no %s", c.Name, key)
			}
		}
		if (c.Kustomize == "") == (c.Fixture == "") || (c.Deployment == "") == (c.DaemonSet == "") {
			t.Errorf("%s needs one of kustomize and fixture, and one of deployment and daemonSet", c.Name)
		}
		if _, err := fs.Stat(fixtures.Files, c.Fixture); c.Fixture != "" && err != nil {
			t.Error(err)
		}
	}
}

func TestAComponentIsFoundByItsNameOrItsDeployment(t *testing.T) {
	for name, namespace := range map[string]string{"kueue": "kueue-system", "jobset-controller-manager": "jobset-system", "kubernetes": "", "": ""} {
		c, found := ComponentNamed(name)
		if c.Namespace != namespace || found != (namespace != "") {
			t.Errorf("%q gave %+v, %t", name, c, found)
		}
	}
}

func TestAReleaseTakesThePlaceOfThatComponentsImageAlone(t *testing.T) {
	base := Set{"kueue": "v1.0.0", "kueueImage": "kueue:dev", "jobset": "v2.0.0", "jobsetImage": "jobset:dev"}
	got := Set{"kueue": "v1.1.0", "jobset": ""}.Over(base)
	want := Set{"kueue": "v1.1.0", "jobset": "v2.0.0", "jobsetImage": "jobset:dev"}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACheckoutsHashFollowsWhatIsBuilt(t *testing.T) {
	kueue, _ := ComponentNamed("kueue")
	hashWith := func(added string) string {
		source := fstest.MapFS{"go.mod": {}, "pkg/queue/queue.go": {}, added: {Data: []byte("new")}}
		hash, err := kueue.hashSource(source)
		if err != nil {
			t.Fatal(err)
		}
		return hash
	}
	before := hashWith("README.md")
	for name, counts := range map[string]bool{
		"pkg/queue/queue.go": true, "pkg/queue/embedded.txt": true, "main.go": true, "go.sum": true, "config/rbac/role.yaml": true,
		"pkg/queue/queue_test.go": false, "pkg/queue/.queue.go.swp": false, ".git/HEAD": false, "run.log": false, "wedge-runs/1/history.jsonl": false,
	} {
		if changed := hashWith(name) != before; changed != counts {
			t.Errorf("%s changes the hash: %t", name, changed)
		}
	}
}

func TestEveryWorkloadImageIsComplete(t *testing.T) {
	for _, image := range WorkloadImages() {
		if image.Title == "" || image.Release == "" || (image.Module == "") != (image.Executable == "") {
			t.Errorf("%s needs a title and a release, and both or neither of module and executable", image.Name)
		}
		if _, isComponent := ComponentNamed(image.Name); isComponent || !regexp.MustCompile(`^[a-z]+$`).MatchString(image.Name) {
			t.Errorf("%q must be a lower-case word that no component has", image.Name)
		}
		for _, source := range image.Files {
			if _, err := fs.Stat(fixtures.Files, source); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestALabHasAnOptionalComponentOnlyWithItsRelease(t *testing.T) {
	names := func(set Set) (all []string) {
		for _, c := range set.Components() {
			all = append(all, c.Name)
		}
		return all
	}
	if got := names(Default()); !slices.Equal(got, []string{"devicePlugin", "jobset", "kueue"}) {
		t.Errorf("by default: %v", got)
	}
	if got := names(Set{"lws": "v0.10.0"}.Over(Default())); !slices.Equal(got, []string{"devicePlugin", "jobset", "lws", "kueue"}) {
		t.Errorf("with lws: %v", got)
	}
}

func TestEveryNameHasADefaultRelease(t *testing.T) {
	for _, name := range Names() {
		if DefaultRelease(name) == "" {
			t.Errorf("%s has none", name)
		}
	}
}
