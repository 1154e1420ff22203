package kind

import (
	"testing"

	"github.com/wedge/wedge/harness/internal/collect/kube"
)

func TestAnArmDoesNotSeeItsNeighborsObjects(t *testing.T) {
	sandbox := &Sandbox{id: "team-aaaaaa"}
	for text, want := range map[string]bool{
		`metadata: {name: shared}`: false,
		`metadata: {ownerReferences: [{kind: Namespace, name: team-aaaaaa}]}`: false,
		`metadata: {ownerReferences: [{kind: Namespace, name: team-bbbbbb}]}`: true,
		`metadata: {labels: {node-pool: team-bbbbbb}}`:                        true,
		`metadata: {labels: {node-pool: spot}}`:                               false,
		`spec: {claimRef: {namespace: team-bbbbbb}}`:                          true,
	} {
		objects, err := kube.Parse([]byte("apiVersion: v1\nkind: Any\n" + text))
		if err != nil {
			t.Fatal(err)
		}
		if got := sandbox.anotherArms(objects[0]); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
