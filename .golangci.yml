version: "2"
run:
  build-tags: [live]
linters:
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errorlint, gocritic, intrange, nilerr, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        # Detectors and remedies never see the scenario, the injector or the lab, even through what they import.
        blind:
          list-mode: strict
          files: ["**/internal/detect/*.go", "**/internal/evidence/*.go", "**/internal/nodefacts/*.go", "**/reports/*.go"]
          allow:
            - $gostd
            - k8s.io
            - sigs.k8s.io/jobset/api
            - sigs.k8s.io/kueue/apis
            - github.com/google/go-cmp
            - github.com/wedge/wedge/harness/internal/evidence
            - github.com/wedge/wedge/harness/internal/evidence/nodefacts
            - github.com/wedge/wedge/reports
        blind-readers:
          list-mode: strict
          files: ["**/internal/ingest/*.go", "**/internal/ingest/*/*.go", "**/internal/slurm/*.go"]
          allow:
            - $gostd
            - k8s.io
            - sigs.k8s.io/jobset/api
            - sigs.k8s.io/kueue/apis
            - go.yaml.in/yaml/v3
            - golang.org/x/text
            - github.com/go-json-experiment/json
            - github.com/google/go-cmp
            - github.com/wedge/wedge/harness/internal/detect
            - github.com/wedge/wedge/harness/internal/evidence
            - github.com/wedge/wedge/harness/internal/util/hostlist
            - github.com/wedge/wedge/harness/internal/collect/ingest
            - github.com/wedge/wedge/harness/internal/collect/slurm
            - github.com/wedge/wedge/reports
        blind-remedies:
          files: ["**/internal/remedy/*.go"]
          deny:
            - {pkg: github.com/wedge/wedge/harness/internal/scenario, desc: a remedy knows only the evidence}
            - {pkg: github.com/wedge/wedge/harness/internal/fault, desc: a remedy knows only the evidence}
            - {pkg: github.com/wedge/wedge/harness/internal/lab, desc: a remedy acts only through an Operator}
        blind-collectors:
          files: ["**/internal/collect/*.go", "**/internal/agent/probe/*.go", "**/internal/agent/proc/*.go"]
          deny:
            - {pkg: github.com/wedge/wedge/harness/internal/scenario, desc: evidence comes from the cluster alone}
            - {pkg: github.com/wedge/wedge/harness/internal/fault, desc: evidence comes from the cluster alone}
            - {pkg: github.com/wedge/wedge/harness/internal/agent/act, desc: evidence comes from the kernel alone}
            - {pkg: github.com/wedge/wedge/harness/internal/agent/bucketfs, desc: evidence comes from the kernel alone}
        independent-symptoms:
          files: ["**/internal/condition/*.go"]
          deny:
            - {pkg: github.com/wedge/wedge/harness/internal/detect, desc: symptoms are read without detectors}
formatters:
  enable: [gofmt]
