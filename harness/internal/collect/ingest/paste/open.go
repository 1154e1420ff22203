// Package paste turns a file, however it was saved, quoted or coloured, into numbered lines of plain text.
package paste

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// ErrBinary is the answer to a file that is no text.
var ErrBinary = errors.New("it is not text")

const sniffBytes = 4096

// Open finds the file's encoding from its first bytes.
func Open(file io.Reader) (*Reader, error) {
	text, head := sniff(file)
	if order, wide := byteOrder(head); wide {
		text, head = sniff(unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(text))
	}
	if bytes.Count(head, []byte{0}) > len(head)/512+1 {
		return nil, ErrBinary
	}
	if bytes.HasPrefix(head, []byte("\ufeff")) {
		_, _ = text.Discard(len("\ufeff")) // it has been peeked at
	}
	if bytes.ContainsRune(head, '\r') && !bytes.ContainsRune(head, '\n') {
		return &Reader{source: transform.NewReader(text, runes.Map(returnToNewline))}, nil
	}
	return &Reader{source: text, doubleSpaced: doubleSpaced(head)}, nil
}

// doubleSpaced tells whether an empty line follows every line, as in text that has been through HTML mail.
func doubleSpaced(head []byte) bool {
	filled, lastBlank := 0, true
	for line := range bytes.Lines(head) {
		blank := len(bytes.Trim(line, "> \r\n")) == 0
		if !blank && !lastBlank {
			return false
		}
		lastBlank = blank
		if !blank {
			filled++
		}
	}
	return filled > 1
}

// sniff leaves an error to the next read, which will meet it again.
func sniff(file io.Reader) (*bufio.Reader, []byte) {
	buffered := bufio.NewReaderSize(file, sniffBytes)
	head, _ := buffered.Peek(sniffBytes)
	return buffered, head
}

// byteOrder also knows UTF-16 with no mark, by its zero bytes.
func byteOrder(head []byte) (order unicode.Endianness, wide bool) {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}), zeros[1] > len(head)/4 && zeros[0] < len(head)/32+1:
		return unicode.LittleEndian, true
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}), zeros[0] > len(head)/4 && zeros[1] < len(head)/32+1:
		return unicode.BigEndian, true
	}
	return order, false
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}
