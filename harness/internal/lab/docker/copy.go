package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// CopyIn copies a file or a folder to the path to in a container, where its parent folder must exist.
// We read the files ourselves, because snap's docker client cannot read hidden folders such as ~/.cache.
func CopyIn(ctx context.Context, from, container, to string) error {
	reader, writer := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := pack(writer, from, path.Base(to))
		writer.CloseWithError(err)
		packed <- err
	}()
	cmd := Command("cp", "-", container+":"+path.Dir(to))
	cmd.Stdin = reader
	err := errors.Join(cmd.Do(ctx), reader.Close())
	if packErr := <-packed; !errors.Is(packErr, io.ErrClosedPipe) {
		return errors.Join(packErr, err)
	}
	return err
}

// WriteScripts puts executable files in a container, by their absolute paths, and makes their folders.
// It takes one call to the engine, each of which costs more than the files do.
func WriteScripts(ctx context.Context, container string, scripts map[string]string) error {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for name, text := range scripts {
		header := tar.Header{Name: strings.TrimPrefix(name, "/"), Mode: 0o755, Size: int64(len(text)), ModTime: time.Now().Truncate(time.Second)}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, text); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	cmd := Command("cp", "-", container+":/")
	cmd.Stdin = &packed
	return cmd.Do(ctx)
}

// pack writes a tar archive that has the file or folder under a new name.
func pack(out io.Writer, from, name string) error {
	top, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(out)
	err = filepath.Walk(top, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		below, err := filepath.Rel(top, file)
		if err != nil {
			return err
		}
		return packEntry(archive, file, info, path.Join(name, below))
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

func packEntry(archive *tar.Writer, file string, info fs.FileInfo, name string) error {
	target, _ := os.Readlink(file) // empty unless it is a link
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	header.Name = name
	header.Uid, header.Gid = 0, 0
	header.Uname, header.Gname = "", ""
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(archive, content)
	return err
}
