package batch

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestASitesSettingsReplaceOursButNotTheLabsHosts(t *testing.T) {
	got := overlay("SlurmctldHost=controller\nKillWait=1\nMessageTimeout=2\n",
		"  killwait = 30\nSlurmctldHost=head\nNodeName=gpu[1-9] \\\n  CPUs=64\nAccountingStorageHost=db\nPrologFlags=contain")
	want := "SlurmctldHost=controller\nMessageTimeout=2\n  killwait = 30\n# not for the lab: SlurmctldHost=head\n" +
		"# not for the lab: NodeName=gpu[1-9]    CPUs=64\n# not for the lab: AccountingStorageHost=db\nPrologFlags=contain\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
