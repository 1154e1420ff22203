package kind

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyALeaseThatKwokIsLateWithIsRenewed(t *testing.T) {
	now := time.Now()
	for _, test := range []struct {
		holder string
		age    time.Duration
		late   bool
	}{
		{"kwok-69cc585979-8vtvv_166b7723", 12 * time.Second, true},
		{"kwok-69cc585979-8vtvv_166b7723", 10 * time.Second, false},
		{"wedge-abc123-worker", time.Minute, false},
	} {
		lease := coordinationv1.LeaseSpec{HolderIdentity: &test.holder, RenewTime: new(metav1.NewMicroTime(now.Add(-test.age)))}
		if kwokIsLate(lease, now) != test.late {
			t.Errorf("%+v", test)
		}
	}
}
