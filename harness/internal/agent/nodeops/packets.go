package nodeops

import "time"

// A Delay holds packets back in the agent, and lets them go on in their order.
type Delay struct {
	// Rules make Table, in nftables' family ip, and send the packets that they choose to its chain ChosenChain.
	Rules Shell  `json:"rules"`
	Table string `json:"table"`
	// By is how long each packet is held.
	By time.Duration `json:"by,omitempty"`
	// BitsPerSecond, if set, is the speed of a link that the packets must first pass one by one.
	BitsPerSecond int64 `json:"bitsPerSecond,omitempty"`
}

// ChosenChain is the chain that says what becomes of the packets that a fault has chosen.
const ChosenChain = "chosen"
