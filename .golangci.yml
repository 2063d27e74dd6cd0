version: "2"
run:
  timeout: 20m
  build-tags: [independent, models]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
