version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - asciicheck
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - ginkgolinter
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - importas
    - intrange
    - loggercheck
    - misspell
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    ginkgolinter:
      forbid-focus-container: true
    importas:
      alias:
        - {pkg: capstan.dev/capstan/api/capstan/v1alpha1, alias: capstanv1}
        - {pkg: capstan.dev/capstan/api/config/v1beta1, alias: configv1}
        - {pkg: capstan.dev/capstan/api/lib/v1beta1, alias: libv1}
        - {pkg: k8s.io/apimachinery/pkg/api/errors, alias: apierrors}
        - {pkg: k8s.io/apimachinery/pkg/apis/meta/v1, alias: metav1}
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
          arguments:
            - allowedPackages: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega, github.com/onsi/gomega/gstruct]
        - name: error-return
        - name: errorf
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: time-equal
        - name: unexported-return
        - name: unreachable-code
        - name: var-declaration
    staticcheck:
      # Errors may start with the name of a kind, and revive judges package comments.
      checks: [all, -ST1000, -ST1005]
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega, github.com/onsi/gomega/gstruct]
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [capstan.dev/capstan]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
