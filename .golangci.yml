version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    forbidigo:
      forbid:
        - pattern: ^(print|println)$
          msg: left over from debugging
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing
    rules:
      # Packages need a comment; a method whose name says it all does not.
      - linters: [revive]
        text: "^exported: exported (method|const)"
      # With dot imports, avo programs read like the assembly they write.
      - linters: [revive]
        path: asmgen/
        text: ^dot-imports
      # The classic dashboard format is the one that every Grafana can import.
      - linters: [staticcheck]
        text: "SA1019: .*Prefer using dashboardv2"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/svmtree/svmtree

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
