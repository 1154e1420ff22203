package fault

import (
	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
)

const (
	xidDoubleBitECC = 48
	xidOffTheBus    = 79
)

// PodFault returns what a step asks the agent to hold for each pod, or nil if it is not such a step.
func PodFault(s scenario.Step) (scenario.Pods, func(nodeops.Pod) nodeops.Fault) {
	spoil := func(target scenario.FuseFault, how nodeops.Misbehaviour) (scenario.Pods, func(nodeops.Pod) nodeops.Fault) {
		how.Only = string(target.Only)
		return target.Pods, func(p nodeops.Pod) nodeops.Fault {
			return nodeops.Fault{Fuse: &nodeops.FuseFault{Pod: p, Misbehaviour: how}}
		}
	}
	switch {
	case s.HoldMountBusy != nil:
		return *s.HoldMountBusy, func(p nodeops.Pod) nodeops.Fault { return nodeops.Fault{BusyMount: &p} }
	case s.Freeze != nil:
		return *s.Freeze, func(p nodeops.Pod) nodeops.Fault { return nodeops.Fault{Freeze: &p} }
	case s.HangFuse != nil:
		return spoil(*s.HangFuse, nodeops.Misbehaviour{Hang: true})
	case s.DelayFuse != nil:
		return spoil(s.DelayFuse.FuseFault, nodeops.Misbehaviour{Delay: s.DelayFuse.By.Scaled()})
	case s.FailFuse != nil:
		return spoil(s.FailFuse.FuseFault, nodeops.Misbehaviour{Errno: string(s.FailFuse.Errno)})
	}
	return scenario.Pods{}, nil
}

// NodeAction returns what a step asks the agent to do once on each node, or nil if it is not such a step.
func NodeAction(s scenario.Step) (scenario.Nodes, *nodeops.Action) {
	raise := func(gpu scenario.GPU, xid int) (scenario.Nodes, *nodeops.Action) {
		return gpu.Nodes, &nodeops.Action{RaiseXID: &nodeops.XID{GPU: gpu.GPU, Code: xid}}
	}
	switch {
	case s.RaiseXID != nil:
		return raise(s.RaiseXID.GPU, int(s.RaiseXID.XID))
	case s.ECCError != nil:
		return raise(*s.ECCError, xidDoubleBitECC)
	case s.DropGPU != nil:
		return raise(*s.DropGPU, xidOffTheBus)
	case s.ResetGPU != nil:
		return s.ResetGPU.Nodes, &nodeops.Action{ResetGPU: &s.ResetGPU.GPU}
	case s.RestartKubelet != nil:
		return *s.RestartKubelet, &nodeops.Action{RestartKubelet: true}
	}
	return scenario.Nodes{}, nil
}

// KueueSettings is what a configureKueue step asks for.
func KueueSettings(c *scenario.ConfigureKueue) lab.KueueSettings {
	settings := lab.KueueSettings{FeatureGates: c.FeatureGates}
	if c.Config != nil {
		settings.Config = c.Config.JSON
	}
	return settings
}
