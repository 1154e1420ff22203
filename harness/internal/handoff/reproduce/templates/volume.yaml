apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: {{.Name}}}
spec:
  summary: {{json .Summary}}
  standIns: ["the containers' programs, and what the volumes hold"]
  lab:
    kind: {workers: 1, gpus: {{json .GPUs}}, versions: {{json .Versions}}}
  params: {missing: true}
  thresholds: {pending: 6s}

  given:
{{- if .Present}}
    - apply: {objects: {{json .Present}}}
{{- end}}
    - if: "!params.missing"
      apply: {objects: {{json .Missing}}}
  when:
    - apply: {objects: [{{json .Job}}]}

  symptom:
    when: >-
      pods.exists(p, p.phase == "Pending" && (
        events.exists(e, e.reason == "FailedMount" && e.message.matches("not found|non-existent")) ||
        has(p.object().status.conditions) && p.object().status.conditions.exists(c, has(c.message) && c.message.matches("persistentvolumeclaim .+ not found"))))
    for: 8s
  healthy: pods.exists(p, p.working)
  findings:
    - {id: volume-mount-failed, cause: {{.Cause}}}
  control:
    summary: Everything that the pod mounts exists.
    params: {missing: false}
  recovered: {until: "pods.exists(p, p.working)", within: 90s}
  remedies:
    - name: supply-it
      risk: low
      steps:
        - apply: {objects: {{json .Missing}}}
      outcome: cleared
