package apirules

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// The API's Go types do not list their values at run time.
var enums = map[reflect.Type][]string{
	reflect.TypeFor[corev1.RestartPolicy]():              {"Always", "OnFailure", "Never"},
	reflect.TypeFor[corev1.ContainerRestartPolicy]():     {"Always", "OnFailure", "Never"},
	reflect.TypeFor[corev1.MountPropagationMode]():       {"None", "HostToContainer", "Bidirectional"},
	reflect.TypeFor[corev1.PullPolicy]():                 {"Always", "IfNotPresent", "Never"},
	reflect.TypeFor[corev1.DNSPolicy]():                  {"ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"},
	reflect.TypeFor[corev1.TerminationMessagePolicy]():   {"File", "FallbackToLogsOnError"},
	reflect.TypeFor[corev1.Protocol]():                   {"TCP", "UDP", "SCTP"},
	reflect.TypeFor[corev1.TaintEffect]():                {"NoSchedule", "PreferNoSchedule", "NoExecute"},
	reflect.TypeFor[corev1.TolerationOperator]():         {"Equal", "Exists", "Lt", "Gt"},
	reflect.TypeFor[corev1.NodeSelectorOperator]():       {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"},
	reflect.TypeFor[corev1.PreemptionPolicy]():           {"PreemptLowerPriority", "Never"},
	reflect.TypeFor[corev1.HostPathType]():               {"DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice"},
	reflect.TypeFor[corev1.PersistentVolumeAccessMode](): {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"},
	reflect.TypeFor[corev1.ServiceType]():                {"ClusterIP", "NodePort", "LoadBalancer", "ExternalName"},
	reflect.TypeFor[batchv1.CompletionMode]():            {"NonIndexed", "Indexed"},
	reflect.TypeFor[batchv1.PodReplacementPolicy]():      {"TerminatingOrFailed", "Failed"},
	reflect.TypeFor[batchv1.PodFailurePolicyAction]():    {"FailJob", "FailIndex", "Ignore", "Count"},
	reflect.TypeFor[appsv1.PodManagementPolicyType]():    {"OrderedReady", "Parallel"},
	reflect.TypeFor[appsv1.DeploymentStrategyType]():     {"Recreate", "RollingUpdate"},
}

// Values lists what a field of this type may hold. It is nil if the type is no known enumeration.
func Values(t reflect.Type) []string { return enums[t] }
