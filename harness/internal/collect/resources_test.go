package collect

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/wedge/wedge/deploy"
)

func TestTheShippedRoleMayListEveryResource(t *testing.T) {
	first, _, _ := strings.Cut(deploy.RBAC, "\n---\n")
	var role rbacv1.ClusterRole
	if err := yaml.UnmarshalStrict([]byte(first), &role); err != nil {
		t.Fatal(err)
	}
	for _, r := range Resources {
		allowed := slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.APIGroups, r.Group) && slices.Contains(rule.Resources, r.Name) && slices.Contains(rule.Verbs, "list")
		})
		if !allowed {
			t.Errorf("%s may not list %s", role.Name, r.Name)
		}
	}
}
