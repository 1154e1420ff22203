//go:build linux

package inject

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/florianl/go-nfqueue/v2"
	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/google/nftables/xt"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

const (
	// The kernel drops packets while it holds this many, which bounds the memory that a delay takes.
	mostQueued = 16384
	// A slow link drops what would wait longer than this, as a router with a full buffer does.
	longestBacklog = 500 * time.Millisecond
	// An IPv4 header has the packet's length in its third and fourth bytes, so the agent needs no more of it.
	headerBytes = 4
	// The kernel drops a packet if the agent's socket has no room to be told of it.
	socketBytes = 4 << 20
)

// A link says when each packet may go on.
type link struct {
	nodeops.Delay
	busyUntil time.Time
}

func (l *link) admit(now time.Time, bytes int) (due time.Time, admitted bool) {
	if l.BitsPerSecond == 0 {
		return now.Add(l.By), true
	}
	backlog := max(0, l.busyUntil.Sub(now))
	if backlog > longestBacklog {
		return time.Time{}, false
	}
	onTheWire := time.Duration(bytes) * 8 * time.Second / time.Duration(l.BitsPerSecond)
	l.busyUntil = now.Add(backlog + onTheWire)
	return l.busyUntil.Add(l.By), true
}

// A packetQueue is the agent's end of an NFQUEUE. The packets themselves stay in the kernel.
type packetQueue struct {
	kernel  *nfqueue.Nfqueue
	link    link
	waiting chan waitingPacket
}

type waitingPacket struct {
	id  uint32
	due time.Time
}

func delayPackets(delay nodeops.Delay) (activeFault, error) {
	rules, err := shellFault(delay.Rules)
	if err != nil {
		return activeFault{}, err
	}
	// Each fault has an agent of its own, and so a queue of its own.
	number := uint16(os.Getpid())
	kernel, err := nfqueue.Open(&nfqueue.Config{NfQueue: number, MaxQueueLen: mostQueued, Copymode: nfqueue.NfQnlCopyPacket, MaxPacketLen: headerBytes})
	if err != nil {
		return activeFault{}, err
	}
	queue := &packetQueue{kernel: kernel, link: link{Delay: delay}, waiting: make(chan waitingPacket, mostQueued)}
	// The socket is read for as long as the agent lives. The errors that come on it are about packets that the kernel has dropped.
	readOn := func(error) int { return 0 }
	err = errors.Join(kernel.Con.SetReadBuffer(socketBytes), kernel.RegisterWithErrorFunc(context.Background(), queue.receive, readOn))
	if err == nil {
		err = sendToQueue(delay.Table, number)
	}
	if err != nil {
		return activeFault{}, fmt.Errorf("holding packets back needs the kernel's nfnetlink_queue, nft_compat and xt_NFQUEUE: %w", err)
	}
	// What the rules have counted so far was not held back.
	if err := runShell("nft reset counters table ip " + delay.Table); err != nil {
		return activeFault{}, err
	}
	ctx, hurry := context.WithCancel(context.Background())
	go queue.forward(ctx)
	release := func() error {
		// Those that still wait would be lost with the table.
		hurry()
		return rules.release()
	}
	return activeFault{keep: rules.keep, release: release}, nil
}

func (q *packetQueue) receive(packet nfqueue.Attribute) int {
	if packet.PacketID == nil || packet.Payload == nil {
		return 0
	}
	length := binary.BigEndian.Uint16((*packet.Payload)[2:headerBytes])
	due, admitted := q.link.admit(time.Now(), int(length))
	if admitted {
		q.waiting <- waitingPacket{id: *packet.PacketID, due: due}
	} else {
		q.decide(*packet.PacketID, nfqueue.NfDrop)
	}
	return 0
}

// forward lets each packet go on when it is due, or at once when ctx has ended.
func (q *packetQueue) forward(ctx context.Context) {
	for packet := range q.waiting {
		select {
		case <-time.After(time.Until(packet.due)):
		case <-ctx.Done():
		}
		q.decide(packet.id, nfqueue.NfAccept)
	}
}

func (q *packetQueue) decide(id uint32, verdict int) {
	_ = q.kernel.SetVerdict(id, verdict) // the packet is then lost, as on any network
}

// sendToQueue uses iptables' target, which more kernels have than nftables' own `queue`, and which `nft` cannot write.
func sendToQueue(tableName string, number uint16) error {
	// This is struct xt_NFQ_info_v3: the first queue, how many there are, and flags.
	const bypassIfNobodyListens = 1
	info, err := binary.Append(nil, binary.NativeEndian, [4]uint16{number, 1, bypassIfNobodyListens})
	if err != nil {
		return err
	}
	table := &nftables.Table{Family: nftables.TableFamilyIPv4, Name: tableName}
	var firewall nftables.Conn
	firewall.AddRule(&nftables.Rule{
		Table: table,
		Chain: &nftables.Chain{Table: table, Name: nodeops.ChosenChain},
		Exprs: []expr.Any{&expr.Target{Name: "NFQUEUE", Rev: 3, Info: new(xt.Unknown(info))}},
	})
	return firewall.Flush()
}
