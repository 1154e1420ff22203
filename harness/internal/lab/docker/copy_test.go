package docker

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fakeClient unpacks what `docker cp - CONTAINER:FOLDER` is given, and knows no other form.
const fakeClient = `#!/bin/sh
[ "$1 $2" = "cp -" ] || exit 9
exec tar -x -C "${3#node:}"
`

func TestCopyInStreamsFilesAndFolders(t *testing.T) {
	host := t.TempDir()
	container := t.TempDir()
	for _, err := range []error{
		os.WriteFile(filepath.Join(host, "docker"), []byte(fakeClient), 0o755),
		os.MkdirAll(filepath.Join(host, "agent/bin"), 0o755),
		os.WriteFile(filepath.Join(host, "agent/bin/hello"), []byte("#!/bin/sh\necho hello\n"), 0o755),
		os.Symlink("agent/bin/hello", filepath.Join(host, "link")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", host+":"+os.Getenv("PATH"))
	for _, test := range []struct{ from, to, program string }{
		{"agent", "wedge", "wedge/bin/hello"},
		{"link", "renamed", "renamed"},
	} {
		if err := CopyIn(t.Context(), filepath.Join(host, test.from), "node", filepath.Join(container, test.to)); err != nil {
			t.Fatal(err)
		}
		output, err := exec.Command(filepath.Join(container, test.program)).Output()
		if err != nil || string(output) != "hello\n" {
			t.Errorf("%s: got %q, %v", test.program, output, err)
		}
	}
	err := CopyIn(t.Context(), filepath.Join(host, "absent"), "node", filepath.Join(container, "absent"))
	if err == nil || !strings.Contains(err.Error(), filepath.Join(host, "absent")) {
		t.Errorf("with no such file: %v", err)
	}
}

func TestWriteScriptsMakesTheirFolders(t *testing.T) {
	host := t.TempDir()
	if err := os.WriteFile(filepath.Join(host, "docker"), []byte(fakeClient), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", host+":"+os.Getenv("PATH"))
	// The fake client unpacks at the host's root, so these are real paths.
	container := t.TempDir()
	scripts := map[string]string{}
	for _, name := range []string{"bin/start", "etc/slurm/prolog"} {
		scripts[filepath.Join(container, name)] = "#!/bin/sh\necho " + filepath.Base(name)
	}
	if err := WriteScripts(t.Context(), "node", scripts); err != nil {
		t.Fatal(err)
	}
	for path := range scripts {
		output, err := exec.Command(path).Output()
		if err != nil || string(output) != filepath.Base(path)+"\n" {
			t.Errorf("%s: got %q, %v", path, output, err)
		}
	}
}
