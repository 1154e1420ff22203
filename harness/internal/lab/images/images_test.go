package images

import (
	"errors"
	"testing"
)

func TestOnlySilenceLeadsToABuild(t *testing.T) {
	for message, answered := range map[string]bool{
		"manifest for kindest/node:v9 not found: manifest unknown":                   true,
		`unknown: {"errors":[{"code":"MANIFEST_UNKNOWN"}]}`:                          true,
		"toomanyrequests: You have reached your pull rate limit":                     true,
		"dial tcp: lookup registry.example: connect: network is unreachable":         false,
		"dial tcp: lookup registry.example: no such host":                            false,
		"request canceled while waiting for connection (Client.Timeout exceeded)":    false,
		"dial tcp 127.0.0.1:5000: connect: connection refused; is the registry gone": false,
	} {
		if got := registryAnswered(errors.New(message)); got != answered {
			t.Errorf("%s: got %t", message, got)
		}
	}
}
