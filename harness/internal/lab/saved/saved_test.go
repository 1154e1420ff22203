package saved

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func save(t *testing.T, name, key string) {
	t.Helper()
	lab := Lab{Name: name, Key: key, Nodes: []Node{{Name: "node"}}}
	if err := Save(lab, func(l Lab) error { return os.WriteFile(l.Files("node"), nil, 0o600) }); err != nil {
		t.Fatal(err)
	}
}

func find(t *testing.T, key string) []Lab {
	t.Helper()
	labs, _, err := Find(key)
	if err != nil {
		t.Fatal(err)
	}
	return labs
}

func TestOnlyAWholeLabWithTheSameKeyIsFound(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("WEDGE_HOME", folder)
	for _, name := range []string{"whole", "damaged", "old"} {
		save(t, name, "wanted")
	}
	save(t, "other", "unwanted")
	full := errors.New("the disk is full")
	if err := Save(Lab{Name: "unfinished", Key: "wanted", Nodes: []Node{{}}}, func(Lab) error { return full }); !errors.Is(err, full) {
		t.Error(err)
	}
	old := Lab{Name: "old", Key: "wanted", Nodes: []Node{{}}, Created: time.Now().Add(-2 * longestLife), dir: filepath.Join(folder, "saved/old")}
	if err := errors.Join(old.writeIndex(), os.WriteFile(filepath.Join(folder, "saved/damaged", indexFile), []byte("{"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if labs := find(t, "wanted"); len(labs) != 1 || labs[0].Name != "whole" {
		t.Errorf("%+v", labs)
	}
}

func TestAfterAFailureNoSuchLabIsRestoredOrSaved(t *testing.T) {
	t.Setenv("WEDGE_HOME", t.TempDir())
	save(t, "first", "key")
	save(t, "second", "key")
	if err := find(t, "key")[0].NoteFailure(); err != nil {
		t.Fatal(err)
	}
	if labs, worthSaving, err := Find("key"); len(labs) > 0 || worthSaving || err != nil {
		t.Errorf("%+v, %t, %v", labs, worthSaving, err)
	}
	if _, worthSaving, _ := Find("another"); !worthSaving {
		t.Error("a lab with another key is not saved")
	}
}

func TestTheLabThatWasUsedLongestAgoMakesRoom(t *testing.T) {
	t.Setenv("WEDGE_HOME", t.TempDir())
	for i := range mostKept {
		name := fmt.Sprint(i)
		save(t, name, name)
		if err := os.Chtimes(find(t, name)[0].dir, time.Time{}, time.Now().Add(time.Duration(i-mostKept)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	if err := find(t, "0")[0].NoteUse(); err != nil {
		t.Fatal(err)
	}
	save(t, "new", "new")
	for key, count := range map[string]int{"0": 1, "1": 0, "2": 1, "new": 1} {
		if labs := find(t, key); len(labs) != count {
			t.Errorf("%s: %+v", key, labs)
		}
	}
}

func TestANodeGetsWhatKindChoseForTheHost(t *testing.T) {
	node, err := nodeOf("lab-worker", "lab", `{
		"Config": {"Env": ["KUBECONFIG=/a b"], "Labels": {"io.x-k8s.kind.cluster": "lab"}},
		"HostConfig": {"Binds": ["/dev/mapper:/dev/mapper"], "UsernsMode": "host", "CgroupnsMode": "", "CpuShares": 4096,
			"Devices": [{"PathOnHost": "/dev/fuse"}], "PortBindings": {"6443/tcp": [{"HostIp": "127.0.0.1", "HostPort": "40001"}]}},
		"NetworkSettings": {"Networks": {"lab": {"IPAddress": "172.18.0.3"}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	for _, flag := range []string{
		"--env=KUBECONFIG=/a b", "--label=io.x-k8s.kind.cluster=lab", "--volume=/dev/mapper:/dev/mapper", "--userns=host",
		"--cpu-shares=4096", "--device=/dev/fuse", "--publish=127.0.0.1::6443/tcp", "--ip=172.18.0.3",
	} {
		if !slices.Contains(node.Flags, flag) {
			t.Errorf("%s is not in %q", flag, node.Flags)
		}
	}
	if slices.Contains(node.Flags, "--cgroupns=") {
		t.Error("a setting that has no value is passed on")
	}
}
