package ingest

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

// Limits on one archive, with those inside it. Nothing of an archive is written to disk.
const (
	mostMembers = 100_000
	mostNesting = 3
	// A zip file is read from its end, so one that is not a file of its own is held in memory.
	mostZipInMemory = 256 << 20
)

// A source is a file, standard input, or a member of an archive.
type source struct {
	name string
	// ownParts counts the last parts of the name that lie inside a folder or archive that was given.
	ownParts int
	// nesting counts the archives around it, and budget is what they may still unpack.
	nesting int
	budget  *archiveBudget
}

type archiveBudget struct {
	bytes   int64
	members int
}

const (
	zipMagic       = "PK\x03\x04"
	gzipMagic      = "\x1f\x8b"
	tarMagic       = "ustar"
	tarMagicOffset = 257
)

func hasAt(stream *bufio.Reader, offset int, magic string) bool {
	head, _ := stream.Peek(offset + len(magic)) // the next read meets an error again
	return len(head) > offset && string(head[offset:]) == magic
}

// unpack reads a stream as the archive or the text that its first bytes show it to be.
func (g *gatherer) unpack(ctx context.Context, from source, raw io.Reader) error {
	stream := bufio.NewReader(interruptible{ctx, raw})
	if hasAt(stream, 0, zipMagic) {
		return g.readZip(ctx, from, raw, stream)
	}
	if hasAt(stream, 0, gzipMagic) {
		unpacked, err := gzip.NewReader(stream)
		if err != nil {
			return err
		}
		stream = bufio.NewReader(unpacked)
	}
	if hasAt(stream, tarMagicOffset, tarMagic) {
		return g.readTar(ctx, from.asArchive(), stream)
	}
	return g.readText(from, from.metered(stream))
}

func (s source) asArchive() source {
	s.nesting++
	if s.budget == nil {
		s.budget = &archiveBudget{bytes: paste.MostBytes, members: mostMembers}
	}
	return s
}

func (g *gatherer) readTar(ctx context.Context, archive source, stream io.Reader) error {
	// What is skipped is unpacked too, so it counts against a budget of its own.
	members := tar.NewReader(&meteredReader{stream, &archiveBudget{bytes: paste.MostBytes}})
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if err := g.readMember(ctx, archive, header.Name, members); err != nil {
			return err
		}
	}
}

func (g *gatherer) readZip(ctx context.Context, from source, raw, stream io.Reader) error {
	members, err := openZip(raw, stream)
	if err != nil {
		return err
	}
	archive := from.asArchive()
	for _, member := range members.File {
		if !member.Mode().IsRegular() {
			continue
		}
		content, err := member.Open()
		if err != nil {
			g.skip(archive.name+"/"+member.Name, err)
			continue
		}
		err = g.readMember(ctx, archive, member.Name, content)
		_ = content.Close() // it was only read
		if err != nil {
			return err
		}
	}
	return nil
}

func openZip(raw, stream io.Reader) (*zip.Reader, error) {
	if file, isFile := raw.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return zip.NewReader(file, info.Size())
		}
	}
	content, err := io.ReadAll(io.LimitReader(stream, mostZipInMemory+1))
	if err != nil {
		return nil, err
	}
	if len(content) > mostZipInMemory {
		return nil, paste.LimitError{What: fmt.Sprintf("a zip file in a pipe or in another archive is larger than %d MiB", mostZipInMemory>>20)}
	}
	return zip.NewReader(bytes.NewReader(content), int64(len(content)))
}

func (g *gatherer) readMember(ctx context.Context, archive source, name string, content io.Reader) error {
	archive.budget.members--
	if archive.budget.members < 0 {
		return paste.LimitError{What: fmt.Sprintf("it holds over %d files", mostMembers)}
	}
	if archive.nesting > mostNesting {
		return paste.LimitError{What: fmt.Sprintf("archives nest over %d deep", mostNesting)}
	}
	parts := strings.Split(strings.TrimPrefix(path.Clean("/"+name), "/"), "/")
	if slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, ".") || part == "__MACOSX" }) {
		return nil
	}
	member := archive
	member.name += "/" + strings.Join(parts, "/")
	member.ownParts += len(parts)
	return g.readStream(ctx, member, content)
}

func (s source) metered(stream io.Reader) io.Reader {
	if s.budget == nil {
		return stream
	}
	return &meteredReader{stream, s.budget}
}

type meteredReader struct {
	io.Reader
	budget *archiveBudget
}

func (r *meteredReader) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	r.budget.bytes -= int64(n)
	if r.budget.bytes < 0 {
		return n, paste.LimitError{What: fmt.Sprintf("its archive unpacks to over %d GiB", paste.MostBytes>>30)}
	}
	return n, err
}
