package render

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommonLabelsWorkWithoutAWarning(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"kustomization.yaml": "{resources: [service.yaml], commonLabels: {team: a}}",
		"service.yaml":       "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	warnings, err := os.Create(filepath.Join(dir, "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer warnings.Close()
	stderr := os.Stderr
	os.Stderr = warnings
	manifests, err := Kustomize(dir)
	os.Stderr = stderr
	if err != nil || !strings.Contains(string(manifests), "selector:\n    team: a") {
		t.Errorf("got %s, %v", manifests, err)
	}
	written, err := os.ReadFile(warnings.Name())
	if err != nil || len(written) > 0 {
		t.Errorf("standard error has %q, %v", written, err)
	}
}
