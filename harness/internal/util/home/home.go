// Package home says where Wedge keeps its caches and its labs' files.
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Dir returns a folder under $WEDGE_HOME, or else under the user's cache folder, and creates it.
func Dir(name string) (string, error) {
	root := os.Getenv("WEDGE_HOME")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w: set WEDGE_HOME to a folder for Wedge's files", err)
		}
		root = filepath.Join(cache, "wedge")
	}
	dir, err := filepath.Abs(filepath.Join(root, name))
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o755)
}
