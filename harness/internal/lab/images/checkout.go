package images

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// checkoutVersion stands for a checkout where a cached folder is named after a release.
func checkoutVersion(hash string) string { return "checkout-" + hash }

// BuildCheckouts makes the image and the manifests of each, unless they are cached. Get and Manifests then find them by the image's name.
func (s *Store) BuildCheckouts(ctx context.Context, checkouts map[string]versions.Checkout) error {
	for _, c := range versions.Components() {
		checkout, given := checkouts[c.Name]
		if !given {
			continue
		}
		if err := s.buildCheckout(ctx, c, checkout); err != nil {
			return fmt.Errorf("building %s from %s: %w", c.Title, checkout.Folder, err)
		}
	}
	return nil
}

func (s *Store) buildCheckout(ctx context.Context, c versions.Component, checkout versions.Checkout) error {
	if c.Kustomize != "" {
		hash, _ := c.CheckoutHash(checkout.Image)
		_, err := s.render(ctx, c, checkoutVersion(hash), func() (string, error) { return checkout.Folder, checkUnchanged(c, checkout) })
		if err != nil {
			return err
		}
	}
	return s.once(ctx, recipe{
		title: c.Title + " from " + checkout.Folder,
		built: checkout.Image,
		build: func(ctx context.Context, name string) error {
			return s.inScratch(name, func(dir string) error {
				program := filepath.Join(dir, "program")
				if err := compileCheckout(ctx, c, checkout, program); err != nil {
					return err
				}
				return s.loadProgram(ctx, c, program, name)
			})
		},
	})
}

// compileCheckout writes nothing into the checkout: without -mod=mod, go leaves go.mod and go.sum alone.
func compileCheckout(ctx context.Context, c versions.Component, checkout versions.Checkout, program string) error {
	if err := need("go", "https://go.dev/dl"); err != nil {
		return err
	}
	if err := compileComponent(ctx, c, checkout.Folder, program); err != nil {
		return err
	}
	return checkUnchanged(c, checkout)
}

// checkUnchanged keeps an edit that was saved in the meantime from being cached under the earlier content's hash.
func checkUnchanged(c versions.Component, checkout versions.Checkout) error {
	now, err := c.ReadCheckout(checkout.Folder)
	if err == nil && now.Image != checkout.Image {
		return fmt.Errorf("%s has changed since this command began; run it again", checkout.Folder)
	}
	return err
}
