// Package wedge carries the source of the programs that run in labs, which are
// compiled when they are first needed. It is no interface for other programs.
package wedge

import "embed"

// AgentSources is the part of this module from which wedge-agent is built.
//
//go:embed go.mod go.sum fakegpu harness/cmd/wedge-agent
//go:embed harness/internal/agent harness/internal/evidence/nodefacts harness/internal/util/timescale
var AgentSources embed.FS

// AwaitSources is the same for wedge-await.
//
//go:embed go.mod go.sum harness/cmd/wedge-await harness/internal/util/command/*.go harness/internal/scenario/condition/*.go
//go:embed harness/internal/collect/condor/*.go harness/internal/evidence/*.go harness/internal/util/hostlist/*.go
//go:embed harness/internal/evidence/nodefacts/*.go harness/internal/collect/slurm/*.go harness/internal/util/suggest/*.go harness/internal/util/timescale/*.go
var AwaitSources embed.FS
