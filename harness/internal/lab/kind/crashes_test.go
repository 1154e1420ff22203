package kind

import "testing"

func TestAPanicIsDescribedAlikeWhetherOrNotItIsRecovered(t *testing.T) {
	const want = "runtime error: index out of range [2], in queue.(*Heap).Pop"
	for _, trace := range []string{
		`panic: runtime error: index out of range [2] [recovered, repanicked]

goroutine 7 [running]:
k8s.io/apimachinery/pkg/util/runtime.handleCrash({0x40c8598, 0x2b8}, {0x0, 0x0})
	/src/runtime.go:116 +0x1a9
panic({0x377f120?, 0x6cd0d20?})
	/usr/local/go/src/runtime/panic.go:860 +0x13a
example.test/operator/pkg/queue.(*Heap).Pop(...)
	/src/heap.go:28
example.test/operator/pkg/queue.Run(0x2b84)
`,
		`{"msg":"Observed a panic","panic":"runtime error: index out of range [2]","stacktrace":"goroutine 9 [running]:\n` +
			`sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Reconcile.func1()\n\t/src/controller.go:105\n` +
			`example.test/operator/pkg/queue.(*Heap).Pop(0xc0001)\n\t/src/heap.go:28\n"}`,
	} {
		if got := describePanic(trace); got != want {
			t.Errorf("got %q", got)
		}
	}
}
