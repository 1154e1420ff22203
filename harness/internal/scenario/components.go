package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// setComponent takes a value of --set: RELEASE, or for a component also IMAGE or FOLDER, with or without RELEASE@ before it.
func (doc *Document) setComponent(name, value string) error {
	delete(doc.versions, versions.ImageKey(name))
	delete(doc.checkouts, name)
	component, isComponent := versions.ComponentNamed(name)
	if component.Optional && !slices.Contains(doc.Versioned(), name) {
		return fmt.Errorf("the lab of %s has no %s; add %s to lab.kind.components", doc.File, component.Title, name)
	}
	isOwn := strings.ContainsAny(value, ":/@") || namesAFolder(value)
	if !isComponent || !isOwn || release.MatchString(value) {
		doc.versions[name] = value
		return checkRelease(name, value)
	}
	own := value
	before, after, found := strings.Cut(value, "@")
	if found && release.MatchString(before) {
		doc.versions[name] = before
		own = after
	}
	if !namesAFolder(own) {
		doc.versions[versions.ImageKey(name)] = own
		return checkImage(own)
	}
	if strings.HasPrefix(own, "~") {
		return fmt.Errorf("the shell did not expand the ~ of %s; write $HOME instead", own)
	}
	checkout, err := component.ReadCheckout(own)
	if err != nil {
		return err
	}
	doc.versions[versions.ImageKey(name)] = checkout.Image
	doc.checkouts[name] = checkout
	return nil
}

// namesAFolder is true of what starts as no image's name can, and of any path that has a go.mod.
func namesAFolder(value string) bool {
	if value == "" {
		return false
	}
	_, err := os.Stat(filepath.Join(value, "go.mod"))
	return err == nil || strings.ContainsAny(value[:1], "./~")
}
