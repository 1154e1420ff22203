package trainer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

const (
	// Workers may wait long for a peer that is not scheduled yet.
	rendezvousTime = 10 * time.Minute
	// A peer's DNS name appears only after its pod does.
	dialEvery = 500 * time.Millisecond
	dialTime  = 3 * time.Second
)

// A group is a worker's connections: rank 0 has one to each other worker, and
// each of those has one to rank 0.
type group struct {
	config Config
	peers  []net.Conn
}

// join meets the other workers, and returns the step that rank 0 has saved.
func join(ctx context.Context, c Config, saved int) (*group, int, error) {
	g := &group{config: c}
	if c.World <= 1 {
		return g, saved, nil
	}
	ctx, cancel := context.WithTimeout(ctx, rendezvousTime)
	defer cancel()
	meet := g.dial
	if c.Rank == 0 {
		meet = g.accept
	}
	err := meet(ctx, &saved)
	if err != nil {
		g.leave()
		err = fmt.Errorf("rendezvous at %s: %w", c.Coordinator, errors.Join(err, ctx.Err()))
	}
	return g, saved, err
}

func (g *group) accept(ctx context.Context, saved *int) error {
	host, port, err := net.SplitHostPort(g.config.Coordinator)
	if err != nil {
		return err
	}
	if net.ParseIP(host) == nil {
		host = "" // our own name may not resolve yet
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for len(g.peers) < g.config.World-1 {
		peer, err := listener.Accept()
		if err != nil {
			return err
		}
		g.peers = append(g.peers, peer)
	}
	return g.send(*saved)
}

func (g *group) dial(ctx context.Context, saved *int) error {
	dialer := net.Dialer{Timeout: dialTime}
	for tick := time.Tick(dialEvery); ; {
		coordinator, err := dialer.DialContext(ctx, "tcp", g.config.Coordinator)
		if err == nil {
			g.peers = []net.Conn{coordinator}
			defer context.AfterFunc(ctx, g.leave)()
			_, err = fmt.Fscanln(coordinator, saved)
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-tick:
		}
	}
}

func (g *group) send(step int) error {
	for _, peer := range g.peers {
		if _, err := fmt.Fprintln(peer, step); err != nil {
			return err
		}
	}
	return nil
}

func (g *group) receive(step int, deadline time.Time) error {
	for _, peer := range g.peers {
		if err := peer.SetDeadline(deadline); err != nil {
			return err
		}
		var theirs int
		if _, err := fmt.Fscanln(peer, &theirs); err != nil {
			return err
		}
		if theirs != step {
			return fmt.Errorf("a peer is at step %d", theirs)
		}
	}
	return nil
}

// barrier returns once every worker has reached the step.
func (g *group) barrier(step int) error {
	start := time.Now()
	var err error
	if g.config.Rank == 0 {
		err = g.receive(step, start.Add(g.config.Timeout))
		if err == nil {
			err = g.send(step)
		}
	} else {
		err = g.send(step)
		if err == nil {
			// Longer than the coordinator waits, so that it is the one to report a straggler.
			err = g.receive(step, start.Add(2*g.config.Timeout))
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// In PyTorch's words, since they are what operators search for.
		return fmt.Errorf("[Rank %d] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=%d, OpType=ALLREDUCE, Timeout(ms)=%d) ran for %d milliseconds before timing out",
			g.config.Rank, step, g.config.Timeout.Milliseconds(), time.Since(start).Milliseconds())
	}
	if err != nil {
		return fmt.Errorf("[Rank %d] lost a peer at step %d: %w", g.config.Rank, step, err)
	}
	return nil
}

func (g *group) leave() {
	for _, peer := range g.peers {
		_ = peer.Close()
	}
}
