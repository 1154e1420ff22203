package fault

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/lab"
)

func TestWhereTrafficIsFiltered(t *testing.T) {
	one := lab.NewContainer("one", "")
	two := lab.NewContainer("two", "")
	a := endpoint{name: "pod/a", addresses: []string{"A"}, node: one}
	b := endpoint{name: "pod/b", addresses: []string{"B"}, node: two}
	neighbor := endpoint{name: "pod/n", addresses: []string{"N"}, node: one}
	api := endpoint{name: "service/kubernetes", addresses: []string{"API"}}
	for name, test := range map[string]struct {
		traffic  Traffic
		from, to endpoints
		want     map[string][]string
	}{
		"one way, at the receiver": {Traffic{}, endpoints{a}, endpoints{b}, map[string][]string{
			"two": {"ip daddr { B } ip saddr != { B } ip saddr { A }"},
		}},
		"both ways on one node, in one table": {Traffic{BothWays: true}, endpoints{a}, endpoints{neighbor}, map[string][]string{
			"one": {"ip daddr { N } ip saddr != { N } ip saddr { A }", "ip daddr { A } ip saddr != { A } ip saddr { N }"},
		}},
		"a shared service, never on its node": {Traffic{BothWays: true}, endpoints{a}, endpoints{api}, map[string][]string{
			"one": {"ip saddr { A } ip daddr != { A } ip daddr { API }", "ip daddr { A } ip saddr != { A } ip saddr { API }"},
		}},
		"with anyone, and only once among themselves": {Traffic{BothWays: true}, endpoints{a, b}, nil, map[string][]string{
			"one": {"ip saddr { A } ip daddr != { A, B }", "ip daddr { A } ip saddr != { A }"},
			"two": {"ip saddr { B } ip daddr != { A, B }", "ip daddr { B } ip saddr != { B }"},
		}},
	} {
		filters, err := test.traffic.filters(test.from, test.to)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := map[string][]string{}
		for _, filter := range filters {
			got[filter.target.node.Name()] = filter.matches
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if _, err := (Traffic{}).filters(nil, endpoints{api}); err == nil {
		t.Error("the traffic of other arms was chosen")
	}
}
