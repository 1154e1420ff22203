package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSetTakesAReleaseAnImageOrAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("patched", 0o755))
	must(t, os.WriteFile("patched/go.mod", []byte("module sigs.k8s.io/jobset\n"), 0o644))
	const built = "wedge.invalid/jobset:checkout-"
	for value, want := range map[string]struct{ release, image, problem string }{
		"v0.11.0":           {release: "v0.11.0"},
		"team/jobset:dev":   {release: "v0.12.0", image: "team/jobset:dev"},
		"patched":           {release: "v0.12.0", image: built},
		"v0.11.0@./patched": {release: "v0.11.0", image: built},
		"./typo":            {problem: "name the top folder of a checkout of JobSet"},
		"~/jobset":          {problem: "write $HOME"},
		"v0.11.0@":          {problem: "not an image's name"},
		"0.11":              {problem: "not a release"},
	} {
		doc, err := Load("gpu-xid")
		must(t, err)
		err = doc.Set(map[string]string{"jobset": value})
		if want.problem != "" {
			if err == nil || !strings.Contains(err.Error(), want.problem) {
				t.Errorf("%s: %v", value, err)
			}
			continue
		}
		must(t, err)
		lab := doc.Arms[1].Lab.Kind
		isBuilt := filepath.Base(lab.Checkouts["jobset"].Folder) == "patched"
		if lab.Versions["jobset"] != want.release || !strings.HasPrefix(lab.Versions.Image("jobset"), want.image) || isBuilt != (want.image == built) {
			t.Errorf("%s gave %v and %v", value, lab.Versions, lab.Checkouts)
		}
		if strings.Contains(marshal(t, doc.Edit()), "patched") {
			t.Errorf("%s: the written scenario names a folder of this machine", value)
		}
	}

	doc, err := Load("gpu-xid")
	must(t, err)
	if err := doc.Set(map[string]string{"kueue": "./patched"}); err == nil || !strings.Contains(err.Error(), "name a checkout of Kueue") {
		t.Errorf("another component's folder: %v", err)
	}
}
