package ingest

import (
	"slices"
	"testing"
)

func TestTheHostInAPath(t *testing.T) {
	for _, test := range []struct {
		path     string
		ownParts int
		want     string
	}{
		{"node-3.dmesg", 0, "node-3"},
		{"dmesg-gpu017.txt", 0, "gpu017"},
		{"c12_dmesg.log", 0, "c12"},
		{"alpha.dmesg", 0, "alpha"},
		{"logs/worker2/kern.log", 0, "worker2"},
		{"logs/ip-10-0-3-4.ec2.internal/dmesg", 2, "ip-10-0-3-4.ec2.internal"},
		{"logs/node-1-logs.tar.gz/kern.log", 2, "node-1"},
		{"logs/alpha/var/log/syslog.1", 4, "alpha"},
		{"logs/r4u12.log", 1, "r4u12"},
		{"dmesg.1", 0, ""},
		{"gpu0.log", 0, ""},
		{"gpu-operator-130.txt", 0, ""},
		{"logs/sierra-node-12/dmesg", 2, "sierra-node-12"},
		{"gpu-xid-79.log", 0, ""},
		{"issue-1234/dmesg.txt", 0, ""},
		{"alpha/dmesg", 1, ""},
		{"logs/before/dmesg", 2, ""},
		{"logs/2026-05-04/dmesg", 2, ""},
		{"logs/syslog-20260504", 1, ""},
		{"/home/node-1/cases/saved/dmesg", 0, ""},
	} {
		if got := hostInPath(test.path, test.ownParts); got != test.want {
			t.Errorf("%s: got %q, want %q", test.path, got, test.want)
		}
	}
}

func TestTheHostOfAKernelsLine(t *testing.T) {
	for before, want := range map[string]string{
		"":                                     "NODE",
		"kernel: ":                             "NODE",
		"dmesg.txt:":                           "NODE",
		"gpu1: ":                               "gpu1",
		"sierra12: ":                           "sierra12",
		"alpha: ":                              "alpha",
		"10.0.3.4: ":                           "10.0.3.4",
		"[node-3] ":                            "node-3",
		"node-3 | CHANGED | rc=0 >>\n":         "node-3",
		"[1] 09:00:01 [SUCCESS] node-3\n":      "node-3",
		"==> logs/node-3/dmesg <==\n":          "node-3",
		"==== node-3 ====\n":                   "node-3",
		"root@node-3:~# dmesg\n":               "node-3",
		"root@node-3:~# tail /var/log/dmesg\n": "node-3",
		"ana@laptop:~$ ssh node-3 dmesg\n":     "node-3",
		"ana@laptop:~$ cat node-3.dmesg\n":     "node-3",
		"ana@laptop:~$ kubectl debug node/node-3 -it --image=debian -- dmesg\n": "node-3",
		"ana@laptop:~$ kubectl exec driver-x7k2p -- dmesg\n":                    "NODE",
		"root@head:~# srun -w node-3 dmesg\n":                                   "node-3",
		"root@head:~# grep Xid /var/log/hosts/*\n/var/log/hosts/node-3.log:":    "node-3",
	} {
		got := brief(mustRead(t, before+offTheBusLine, Options{}).Findings())
		if !slices.Equal(got, []string{"gpu-unhealthy fallen-off-bus confirmed gpu/" + want + "/0000:9a:00"}) {
			t.Errorf("after %q: found %q, want %s", before, got, want)
		}
	}
}

func TestEachHostsFindingQuotesItsOwnFile(t *testing.T) {
	logs := tarOf(t, member{"node-1/dmesg", offTheBusLine}, member{"node-2/dmesg", offTheBusLine})
	var files []string
	for _, f := range mustRead(t, logs, Options{}).Findings() {
		files = append(files, f.Evidence[0].File)
	}
	if !slices.Equal(files, []string{"stdin/node-1/dmesg", "stdin/node-2/dmesg"}) {
		t.Errorf("got %q", files)
	}
}

func TestErrorsOfUnknownHostsAreNotMerged(t *testing.T) {
	const doubleBitError = "[790011.004120] NVRM: Xid (PCI:0000:9a:00): 48, An uncorrectable double bit error\n"
	logs := tarOf(t, member{"first.log", offTheBusLine}, member{"copy.log", offTheBusLine}, member{"second.log", doubleBitError})
	got := brief(mustRead(t, logs, Options{}).Findings())
	want := []string{"gpu-unhealthy fallen-off-bus confirmed gpu/NODE/0000:9a:00", "gpu-unhealthy xid confirmed gpu/NODE/0000:9a:00"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
