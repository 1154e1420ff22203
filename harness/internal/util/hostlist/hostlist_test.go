package hostlist

import (
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"":                      "",
		"n1":                    "n1",
		"gpu[08-10,15],login":   "gpu08 gpu09 gpu10 gpu15 login",
		"n[9-10]":               "n9 n10",
		"r[1-2]n[01-02]-ib,x,y": "r1n01-ib r1n02-ib r2n01-ib r2n02-ib x y",
	} {
		if got, err := Expand(list); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, %v", list, got, err)
		}
	}
	for _, list := range []string{"n[1-", "n]", "n[[1]]", "n[3-1]", "n[a]", "n[]", "n[0-999]x[0-999]"} {
		if got, err := Expand(list); err == nil {
			t.Errorf("%q gave %d hosts", list, len(got))
		}
	}
}
