package repro

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"strings"
)

// An executable is a Go program with no debugging information, and no path of the host that built it.
// Building one with -trimpath and -s would need Wedge's source, and minutes.
type executable struct {
	content []byte
	// dynamic is set if it needs the host's C library.
	dynamic bool
}

func readExecutable(file string) (executable, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return executable{}, err
	}
	parsed, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return executable{}, err
	}
	if err := blankBuildSettings(content); err != nil {
		return executable{}, err
	}
	if err := blankSourceFolders(content, parsed); err != nil {
		return executable{}, err
	}
	stripped, err := strip(content, parsed)
	return executable{content: stripped, dynamic: parsed.Section(".interp") != nil}, err
}

// blank keeps the length, since the program finds its data by offset.
func blank(text []byte) {
	for i := range text {
		text[i] = '_'
	}
}

func blankAll(content []byte, prefix, text string) {
	for {
		i := bytes.Index(content, []byte(prefix+text))
		if i < 0 {
			return
		}
		content = content[i+len(prefix):]
		blank(content[:len(text)])
	}
}

// blankBuildSettings hides replaced modules and flags, such as -pgo and CGO_CFLAGS, that name a folder.
func blankBuildSettings(content []byte) error {
	build, err := buildinfo.Read(bytes.NewReader(content))
	if err != nil {
		return err
	}
	for line := range strings.Lines(build.String()) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		switch fields[0] {
		case "=>":
			blankAll(content, "=>\t", fields[1])
		case "build":
			key, value, _ := strings.Cut(fields[1], "=")
			if strings.Contains(value, "/") {
				blankAll(content, "build\t"+key+"=", value)
			}
		}
	}
	return nil
}

// blankSourceFolders leaves the base name of each source file, which with the function's name still places a panic.
func blankSourceFolders(content []byte, parsed *elf.File) error {
	section := parsed.Section(".gopclntab")
	if section == nil {
		return errors.New("it has no table of source files; build it with CGO_ENABLED=0, and not as a position-independent executable")
	}
	lines := content[section.Offset : section.Offset+section.Size]
	table, err := gosym.NewTable(nil, gosym.NewLineTable(lines, 0))
	if err != nil {
		return err
	}
	var goRoot string
	// The names follow one another, each ended by a zero.
	for chunk := range bytes.SplitSeq(lines, []byte{0}) {
		start := bytes.IndexByte(chunk, '/')
		if start < 0 || table.Files[string(chunk[start:])] == nil {
			continue
		}
		name := string(chunk[start:])
		if root, found := strings.CutSuffix(name, "/src/runtime/proc.go"); found {
			goRoot = root
		}
		blank(chunk[start : start+len(path.Dir(name))])
	}
	if goRoot != "" {
		blankAll(content, "", goRoot) // the runtime has a copy of its own
	}
	return nil
}

// strip keeps what the kernel loads.
func strip(content []byte, parsed *elf.File) ([]byte, error) {
	if parsed.Class != elf.ELFCLASS64 {
		return nil, errors.New("it is no 64-bit program")
	}
	var header elf.Header64
	if _, err := binary.Decode(content, parsed.ByteOrder, &header); err != nil {
		return nil, err
	}
	header.Shoff = 0
	header.Shnum = 0
	header.Shstrndx = 0
	if _, err := binary.Encode(content, parsed.ByteOrder, header); err != nil {
		return nil, err
	}
	var end uint64
	for _, segment := range parsed.Progs {
		end = max(end, segment.Off+segment.Filesz)
	}
	return content[:end], nil
}
