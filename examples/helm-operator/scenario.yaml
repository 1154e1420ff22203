apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: helm-operator}
spec:
  summary: An operator that a Helm chart installs must give a notebook a new pod when its pod is deleted.
  # With --set replaceLostPods=false it does not, and the scenario fails.
  params: {replaceLostPods: true}
  lab:
    kind:
      workers: 1
      install:
        - chart: chart
          namespace: notebooks
          values:
            image: $(images.tools)
            replaceLostPods: $(params.replaceLostPods)
          ready:
            - {object: deployment/notebooks, condition: Available}
            - {accepts: notebook.yaml}
  let:
    running: >-
      objects("Notebook").exists(n, has(n.status) && n.status.phase == "Running" &&
        pods.exists(p, p.name == n.status.pod && p.ready && !p.deleting))

  given:
    - apply: notebook.yaml
    - wait: running
  when:
    - {cause: true, delete: {pods: app=notebook}}
    - {cause: true, wait: '!pods.exists(p, p.name == "research-1")'}

  healthy: {until: running, within: 45s}
  then:
    - note: The operator started just one new pod
      wait: objects("Notebook").exists(n, n.status.starts == 2)
