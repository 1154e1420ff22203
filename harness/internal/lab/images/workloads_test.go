package images

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

func TestOnlyAnImageWithMorePackagesHasADebianOfItsOwn(t *testing.T) {
	var s Store
	base := s.debianRecipe("debian", baseRoot).built
	for name, shares := range map[string]bool{"gcsfuse": true, "fakegcs": true, "pytorch": false} {
		w, _ := versions.WorkloadImageNamed(name)
		if got := s.debianRecipeWith(w).built; (got == base) != shares {
			t.Errorf("%s lies on %s", name, got)
		}
	}
}

// The script is run with a shell function in gcsfuse's place, which prints what gcsfuse would get.
func TestGcsfuseIsKeptFromMetadataServers(t *testing.T) {
	w, _ := versions.WorkloadImageNamed("gcsfuse")
	script := fixture(w.Files["/usr/local/bin/gcsfuse"])
	before, after, found := strings.Cut(script, "exec "+w.Executable)
	if !found {
		t.Fatalf("the script does not start %s", w.Executable)
	}
	const show = `show() { env; printf '%s\n' "$@"; }; show`
	output, err := exec.CommandContext(t.Context(), "sh", "-c", before+show+after, "sh", "training", "/mnt/a b").Output()
	must(t, err)
	for _, line := range []string{
		"GOOGLE_APPLICATION_CREDENTIALS=/nonexistent", "GCE_METADATA_HOST=bucket:4443",
		"--disable-autoconfig", "--anonymous-access", "--custom-endpoint=http://bucket:4443/storage/v1/", "training\n/mnt/a b",
	} {
		if !strings.Contains("\n"+string(output), "\n"+line+"\n") {
			t.Errorf("gcsfuse does not get %q", line)
		}
	}
}
