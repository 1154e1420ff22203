//go:build linux && !cgo

package cuda

import (
	"errors"
	"io"
)

// UseVisible uses no GPU, since without cgo there is no NVML.
func UseVisible() ([]string, error) { return nil, nil }

// SMI fails.
func SMI(io.Writer, bool) error { return errors.New("this lab has no NVML") }
