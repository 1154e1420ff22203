// Command wedge-unpack decompresses Zstandard from standard input to standard output.
// A bundle carries it, so that repro.sh needs no such tool on its host.
package main

import (
	"fmt"
	"os"

	"github.com/klauspost/compress/zstd"
)

func main() {
	reader, err := zstd.NewReader(os.Stdin)
	if err == nil {
		_, err = reader.WriteTo(os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "wedge-unpack:", err)
		os.Exit(1)
	}
}
