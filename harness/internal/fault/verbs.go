package fault

import (
	"context"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
)

type (
	call = context.Context
	step = scenario.Step
)

// verbs has an entry for each verb of scenario.Step but repeat.
var verbs = map[string]func(call, *Runner, step) error{
	"apply":    func(c call, r *Runner, s step) error { return r.apply(c, s.Apply.Objects) },
	"patch":    func(c call, r *Runner, s step) error { return r.patch(c, s.Patch.Object, string(s.Patch.Merge.JSON)) },
	"delete":   func(c call, r *Runner, s step) error { return r.delete(c, s.Delete) },
	"exec":     func(c call, r *Runner, s step) error { return r.exec(c, s.Exec) },
	"program":  func(c call, r *Runner, s step) error { return r.program(c, s.Program) },
	"wait":     func(c call, r *Runner, s step) error { return r.wait(c, s.Wait) },
	"stays":    func(c call, r *Runner, s step) error { return r.stays(c, s.Stays) },
	"remember": func(c call, r *Runner, s step) error { return r.remember(c, s.Remember) },

	"suspend":    func(c call, r *Runner, s step) error { return r.setActive(c, s.Suspend, false) },
	"resume":     func(c call, r *Runner, s step) error { return r.setActive(c, s.Resume, true) },
	"stopQueue":  func(c call, r *Runner, s step) error { return r.stopQueue(c, s.StopQueue) },
	"startQueue": func(c call, r *Runner, s step) error { return r.setStopPolicy(c, s.StartQueue, "None") },
	"preempt":    func(c call, r *Runner, s step) error { return r.preempt(c, s.Preempt) },
	"configureKueue": func(c call, r *Runner, s step) error {
		return r.Site.ConfigureKueue(c, KueueSettings(s.ConfigureKueue))
	},

	"holdMountBusy": holdInPods, "freeze": holdInPods, "hangFuse": holdInPods, "delayFuse": holdInPods, "failFuse": holdInPods,
	"raiseXID": actOnNodes, "eccError": actOnNodes, "dropGPU": actOnNodes, "resetGPU": actOnNodes, "restartKubelet": actOnNodes,

	"crashFuse": func(c call, r *Runner, s step) error {
		return r.inPods(c, *s.CrashFuse, func(n *lab.Node, p nodeops.Pod) error { return n.Do(c, nodeops.Action{CrashFuse: &p}) })
	},

	"stopKubelet": func(c call, r *Runner, s step) error {
		return r.holdOnNodes(c, s.Verb, *s.StopKubelet, nodeops.Fault{StopKubelet: true})
	},
	"partitionNode": func(c call, r *Runner, s step) error {
		return r.holdOnNodes(c, s.Verb, *s.PartitionNode, nodeops.Fault{Partition: true})
	},
	"killNode": func(c call, r *Runner, s step) error {
		return r.onNodes(c, *s.KillNode, func(n *lab.Node) error { return r.Site.Kill(c, n) })
	},
	"startNode": func(c call, r *Runner, s step) error {
		return r.onNodes(c, *s.StartNode, func(n *lab.Node) error { return r.Site.Boot(c, n) })
	},
	"markNode": func(c call, r *Runner, s step) error {
		return r.onNodes(c, s.MarkNode.Nodes, func(n *lab.Node) error { return r.mark(c, n.Name, s.MarkNode) })
	},
	"evictPods": func(c call, r *Runner, s step) error {
		return r.onNodes(c, *s.EvictPods, func(n *lab.Node) error { return r.Site.Drain(c, n.Name) })
	},

	"release": func(_ call, r *Runner, s step) error { return r.Release(s.Release) },
}
