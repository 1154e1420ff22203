version: "2"
run:
  build-tags: [live]
linters:
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, gocritic, intrange, nilerr, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
