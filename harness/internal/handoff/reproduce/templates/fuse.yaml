apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: {{.Name}}}
spec:
  summary: A pod with a FUSE sidecar is {{if .Kueue}}suspended by Kueue{{else}}deleted{{end}}, and never goes away.
  standIns:
    - "the bucket and its daemon: a folder, served through the kernel's real FUSE"
    - "the containers' programs: shell loops"
  lab:
    kind: {workers: {{.Workers}}, gpus: {{json .GPUs}}, versions: {{json .Versions}}}
{{- if .Hookless}}
  params: {hook: "true"}
{{- end}}
  thresholds: {overdue: 12s}
  let:
    working: pods.filter(p, p.working)
    stuck: pods.filter(p, p.overdueFor > duration("10s") && p.phase == "Failed")

  given:
{{- if .Kueue}}
    - apply: {objects: {{json .Queue}}}
{{- end}}
    - apply: {objects: [{{json .Job}}]}
    - wait: size(working) == {{.Replicas}}
  when:
{{- if not .Hookless}}
    - {holdMountBusy: {pods: app={{.App}}}, cause: true}
{{- end}}
{{- if .Kueue}}
    - suspend: job/{{.App}}
    - resume: job/{{.App}}
    - wait: size(working) == {{.Replicas}}
{{- else}}
    - delete: {pods: app={{.App}}}
{{- end}}

  symptom:
    when: size(stuck) > 0 && nodes.exists(n, n.mounts.exists(m, m.state == "dead"))
    for: 5s
    within: {{.Within}}
    absentFor: {{.AbsentFor}}
  healthy: pods.all(p, p.working)
  findings:
    - {id: pod-stuck-terminating, cause: dead-fuse-mount}
  allow:
    - {id: pod-logs-unavailable, reason: kubelet removes a deleted pod's logs}
  control:
{{- if .Hookless}}
    summary: The sidecar unmounts lazily before it stops.
    params: {hook: {{json .LazyHook}}}
{{- else}}
    summary: Nothing holds the mount open.
{{- end}}
  recovered: {until: "!pods.exists(p, p.deleting)", within: 150s}
  remedies:
    - use: unmount-dead-fuse
      before: [wait: 'pods.filter(p, p.deleting).all(p, p.overdueFor > duration("13s"))']
      outcome: cleared
      allow: [{id: pod-stuck-terminating, cause: teardown-backoff, reason: the pods go only at kubelet's next retry}]
