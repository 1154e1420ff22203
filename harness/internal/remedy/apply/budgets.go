package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// checkBudgets refuses unless the PodDisruptionBudgets allow all of these evictions now.
// A drain that waited for replacements might stop half way, with some pods evicted for nothing.
func checkBudgets(ctx context.Context, api *kube.Client, pods []corev1.Pod) error {
	byNamespace := map[string][]corev1.Pod{}
	for _, pod := range pods {
		// The API server evicts the others without looking at a budget.
		if pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodPending {
			byNamespace[pod.Namespace] = append(byNamespace[pod.Namespace], pod)
		}
	}
	var problems []error
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		budgets, err := api.Core.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("listing the PodDisruptionBudgets of %s: %w", namespace, err)
		}
		problems = append(problems, checkNamespace(budgets.Items, byNamespace[namespace]))
	}
	return errors.Join(problems...)
}

func checkNamespace(budgets []policyv1.PodDisruptionBudget, pods []corev1.Pod) error {
	var problems []error
	coveredBy := map[string]string{}
	for _, budget := range budgets {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil {
			continue // as the API server does
		}
		var counted []string
		for _, pod := range pods {
			if !selector.Matches(labels.Set(pod.Labels)) {
				continue
			}
			if other, covered := coveredBy[pod.Name]; covered {
				problems = append(problems, fmt.Errorf("%s cannot be evicted, since both the PodDisruptionBudgets %s and %s cover it", nameOf(&pod), other, budget.Name))
			}
			coveredBy[pod.Name] = budget.Name
			if usesBudget(&pod, budget) {
				counted = append(counted, nameOf(&pod))
			}
		}
		allowed := int(budget.Status.DisruptionsAllowed)
		if budget.Status.ObservedGeneration < budget.Generation {
			allowed = 0
		}
		if len(counted) > allowed {
			problems = append(problems, fmt.Errorf("the PodDisruptionBudget %s/%s allows %d evictions now, and the plan needs %d: %s",
				budget.Namespace, budget.Name, allowed, len(counted), strings.Join(counted, ", ")))
		}
	}
	return errors.Join(problems...)
}

// usesBudget follows the API server's rule for pods that are not ready.
func usesBudget(pod *corev1.Pod, budget policyv1.PodDisruptionBudget) bool {
	if evidence.PodReady(pod) {
		return true
	}
	policy := budget.Spec.UnhealthyPodEvictionPolicy
	if policy != nil && *policy == policyv1.AlwaysAllow {
		return false
	}
	status := budget.Status
	return status.DesiredHealthy == 0 || status.CurrentHealthy < status.DesiredHealthy
}
