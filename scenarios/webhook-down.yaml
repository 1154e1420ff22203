# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: webhook-down}
spec:
  summary: Kueue's webhook does not answer, and even pods that use no queue cannot be created.
  story: |
    The API server asks Kueue about every pod and Job outside kube-system and Kueue's own
    namespace, and refuses them if it gets no answer. Running pods go on. A controller that
    needs a new pod has none to show, so the only sign is an event on the controller.
    To limit the damage, narrow the webhooks' namespaceSelector to the namespaces with queues.
  sources: [https://github.com/kubernetes-sigs/kueue/issues/5244]
  tags: [pending, webhook, kueue]
  messages: [failed calling webhook, admission webhook ... denied the request, FailedCreate]
  standIns:
    - "Kueue's outage: the control plane's firewall refuses connections to its webhooks"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {pending: 4s}
  let:
    serves: pods.exists(p, p.ready)

  when:
    - {cause: true, blockWebhook: kueue}
    # A Deployment or a Job would itself be refused.
    - apply:
        objects:
          - &server
            apiVersion: apps/v1
            kind: ReplicaSet
            metadata: {name: server}
            spec:
              selector: &selector {matchLabels: {app: server}}
              template:
                metadata:
                  labels: {app: server}
                spec: &pod
                  terminationGracePeriodSeconds: 1
                  containers: [{name: main, image: $(images.tools), command: [sleep, infinity]}]

  symptom:
    when: size(pods) == 0 && events.exists(e, e.reason == "FailedCreate" && e.message.contains("webhook"))
    for: 3s
    within: 20s
  healthy: serves
  findings:
    - {id: webhook-blocks-pods, cause: unreachable, subject: replicaset/*/server}
  then:
    - release: blockWebhook
    - {wait: serves, note: the pod comes once the webhook answers}

  control:
    summary: The webhook answers.
  variants:
    - name: denied
      summary: The webhook answers, and refuses pods whose queue has an invalid name.
      when:
        - cause: true
          apply:
            objects:
              - <<: *server
                spec:
                  selector: *selector
                  template:
                    metadata:
                      labels: {app: server, kueue.x-k8s.io/queue-name: Team_A}
                    spec: *pod
      findings: [{id: webhook-blocks-pods, cause: denied, subject: replicaset/*/server}]
      then:
        - stays: {that: size(pods) == 0, for: 2s}
