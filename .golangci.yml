version: "2"

run:
  build-tags: [corpus]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - noctx
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    misspell:
      ignore-rules: [nmae] # the tests of suggestions need a typo
  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [example.com/installer]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
