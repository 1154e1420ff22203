package nodeops

import (
	"errors"
	"testing"
)

func TestAPrintedErrorKeepsItsWordsAndItsKind(t *testing.T) {
	for text, noProcess := range map[string]bool{"signal: no process matches; check 100% of its name": true, "permission denied": false} {
		err := ReadError(text + "\n")
		if err.Error() != text || errors.Is(err, ErrNoProcess) != noProcess {
			t.Errorf("%q is read as %#v", text, err)
		}
	}
}
