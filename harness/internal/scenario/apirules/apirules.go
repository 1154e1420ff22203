// Package apirules finds, with no cluster, what the API server would refuse in a built-in object.
//
// The server's own validation is in k8s.io/kubernetes, which is not made to be imported. These are its
// rules that manifests break most often. An object that keeps them may still be refused.
package apirules

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Check returns the reasons for which the object could not be created.
func Check(object runtime.Object) field.ErrorList {
	var problems field.ErrorList
	spec := field.NewPath("spec")
	switch object := object.(type) {
	case *corev1.Pod:
		problems = checkPod(&object.Spec, spec)
	case *batchv1.Job:
		problems = checkJob(&object.Spec, spec)
	case *batchv1.CronJob:
		problems = checkJob(&object.Spec.JobTemplate.Spec, spec.Child("jobTemplate", "spec"))
	case *appsv1.Deployment:
		problems = checkController(object.Spec.Replicas, object.Spec.Selector, &object.Spec.Template)
		problems = append(problems, checkTemplate(&object.Spec.Template, spec.Child("template"))...)
	case *appsv1.DaemonSet:
		problems = checkController(nil, object.Spec.Selector, &object.Spec.Template)
		problems = append(problems, checkTemplate(&object.Spec.Template, spec.Child("template"))...)
	case *appsv1.StatefulSet:
		// Older releases accept any pod template here, and fail only to make the pods.
		problems = checkController(object.Spec.Replicas, object.Spec.Selector, &object.Spec.Template)
	case *corev1.ConfigMap:
		problems = checkDataKeys(object.Data, field.NewPath("data"))
	case *corev1.Secret:
		problems = slices.Concat(checkDataKeys(object.Data, field.NewPath("data")), checkDataKeys(object.StringData, field.NewPath("stringData")))
	case *corev1.Service, *corev1.ServiceAccount, *corev1.PersistentVolume, *corev1.PersistentVolumeClaim:
	default:
		return nil // other kinds have rules of their own even for names
	}
	return append(problems, checkMetadata(object.(metav1.Object))...)
}

func invalid(path *field.Path, value string, reasons []string) field.ErrorList {
	if len(reasons) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, reasons[0])}
}

func checkMetadata(object metav1.Object) field.ErrorList {
	path := field.NewPath("metadata")
	return slices.Concat(
		invalid(path.Child("name"), object.GetName(), validation.IsDNS1123Subdomain(object.GetName())),
		metavalidation.ValidateLabels(object.GetLabels(), path.Child("labels")),
		apivalidation.ValidateAnnotations(object.GetAnnotations(), path.Child("annotations")),
	)
}

func checkDataKeys[T string | []byte](data map[string]T, path *field.Path) (problems field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		problems = append(problems, invalid(path, key, validation.IsConfigMapKey(key))...)
	}
	return problems
}

func checkCount(count *int32, path *field.Path) field.ErrorList {
	if count == nil {
		return nil
	}
	return apivalidation.ValidateNonnegativeField(int64(*count), path)
}

func checkJob(job *batchv1.JobSpec, path *field.Path) field.ErrorList {
	problems := slices.Concat(
		checkCount(job.Parallelism, path.Child("parallelism")),
		checkCount(job.Completions, path.Child("completions")),
		checkCount(job.BackoffLimit, path.Child("backoffLimit")),
		checkTemplate(&job.Template, path.Child("template")),
	)
	indexed := job.CompletionMode != nil && *job.CompletionMode == batchv1.IndexedCompletion
	if indexed && job.Parallelism != nil && job.Completions == nil {
		problems = append(problems, field.Required(path.Child("completions"), "an Indexed Job needs it"))
	}
	policy := job.Template.Spec.RestartPolicy
	if policy == "" || policy == corev1.RestartPolicyAlways {
		problems = append(problems, field.Required(path.Child("template", "spec", "restartPolicy"), "a Job's pods need Never or OnFailure"))
	}
	return problems
}

// checkController has the rules of the kinds that keep pods running.
func checkController(replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) field.ErrorList {
	spec := field.NewPath("spec")
	problems := checkCount(replicas, spec.Child("replicas"))
	if policy := template.Spec.RestartPolicy; policy != "" && policy != corev1.RestartPolicyAlways {
		problems = append(problems, field.NotSupported(spec.Child("template", "spec", "restartPolicy"), policy, []corev1.RestartPolicy{corev1.RestartPolicyAlways}))
	}
	if selector == nil {
		return append(problems, field.Required(spec.Child("selector"), "give matchLabels, with the template's labels"))
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return append(problems, field.Invalid(spec.Child("selector"), field.OmitValueType{}, err.Error()))
	}
	if !parsed.Matches(labels.Set(template.Labels)) {
		problems = append(problems, field.Forbidden(spec.Child("selector"), "it does not match the template's labels"))
	}
	return problems
}
