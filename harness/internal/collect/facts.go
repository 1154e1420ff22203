package collect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// A FactSource is a node with an agent on it.
type FactSource interface {
	// FactStream prints a line of facts now and then, until its input closes.
	FactStream() command.Command
	// Down tells whether the node is known to be switched off.
	Down() bool
}

func (c *Collector) readFacts(ctx context.Context, node string, source FactSource) {
	if !source.Down() {
		err := FollowFacts(ctx, source, func(facts nodefacts.Facts) { c.setFacts(node, reading{at: time.Now(), facts: facts}) })
		c.setFacts(node, reading{err: err})
	}
}

// FollowFacts reads one stream to its end, and returns why it ended.
func FollowFacts(ctx context.Context, source FactSource, take func(nodefacts.Facts)) error {
	cmd := source.FactStream().Prepare(ctx)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	_, inErr := cmd.StdinPipe() // open until the command ends
	stream, outErr := cmd.StdoutPipe()
	err := errors.Join(inErr, outErr, cmd.Start())
	for decoder := json.NewDecoder(stream); err == nil; {
		var facts nodefacts.Facts
		err = decoder.Decode(&facts)
		if err == nil {
			take(facts)
		}
	}
	if cmd.Process != nil {
		_ = cmd.Cancel() // it has usually ended by itself
		err = cmd.Wait()
	}
	return errors.Join(err, fmt.Errorf("its last words: %.500s", complaint.String()))
}

func (c *Collector) setFacts(node string, r reading) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.err == nil && !reflect.DeepEqual(r.facts, c.facts[node].facts) {
		c.scope.OnFacts(node, r.facts)
	}
	c.facts[node] = r
}
