package bench

import (
	"fmt"
	"strings"

	"capstan.dev/capstan/test/repository"
)

const (
	// heavyServices each have a ConfigMap, a Service and a Deployment.
	heavyServices = 100

	heavyKinds     = 10
	heavySections  = 30
	fieldsASection = 30
)

// heavyService takes a name and a value.
const heavyService = `---
apiVersion: v1
kind: ConfigMap
metadata:
  name: %[1]s
  namespace: default
data:
  value: %[2]s
---
apiVersion: v1
kind: Service
metadata:
  name: %[1]s
  namespace: default
spec:
  selector: {app: %[1]s}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
  namespace: default
spec:
  selector:
    matchLabels: {app: %[1]s}
  template:
    metadata:
      labels: {app: %[1]s}
    spec:
      containers:
      - name: server
        image: example.com/server:1.0.0
        ports: [{containerPort: 8080}]
        envFrom: [{configMapRef: {name: %[1]s}}]
        resources:
          requests: {cpu: 10m, memory: 32Mi}
`

// heavyDefinition takes a number and a group. The properties of its spec follow it.
const heavyDefinition = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: part%[1]ds.%[2]s.example.com
spec:
  group: %[2]s.example.com
  names: {kind: Part%[1]d, plural: part%[1]ds}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
`

const heavySection = `              section%d:
                type: object
                properties:
`

// heavyField repeats its description, as CRDs that embed pod templates do.
const heavyField = `                  field%[1]d:
                    type: string
                    description: Setting %[1]d of this section. It is optional, and the operator picks a value that suits
                      the cluster while it is empty. A change restarts the pods that use it, one at a time.
`

func heavyName(service int) string { return fmt.Sprintf("service-%03d", service) }

func heavyObjects(value string) string {
	var manifests strings.Builder
	for service := range heavyServices {
		fmt.Fprintf(&manifests, heavyService, heavyName(service), value)
	}
	return manifests.String()
}

// heavyValues returns what each ConfigMap holds in a round.
func heavyValues(round int) map[string]string {
	values := map[string]string{}
	for service := range heavyServices {
		values[heavyName(service)] = appValue(0, round)
	}
	return values
}

func heavyCRDs(group string) (manifests []string) {
	for kind := range heavyKinds {
		var crd strings.Builder
		fmt.Fprintf(&crd, heavyDefinition, kind, group)
		for section := range heavySections {
			fmt.Fprintf(&crd, heavySection, section)
			for field := range fieldsASection {
				fmt.Fprintf(&crd, heavyField, field)
			}
		}
		manifests = append(manifests, crd.String())
	}
	return manifests
}

// heavyChart makes its objects in a loop, and has its CRDs in crds/.
func heavyChart(group string) repository.Chart {
	service := fmt.Sprintf(heavyService, `{{ printf "service-%03d" $i }}`, "{{ quote $.Values.value }}")
	files := repository.Files{"templates/services.yaml": fmt.Sprintf("{{ range $i := until %d }}\n%s{{ end }}\n", heavyServices, service)}
	for i, crd := range heavyCRDs(group) {
		files[fmt.Sprintf("crds/part%d.yaml", i)] = crd
	}
	return repository.Chart{Name: "heavy", Version: "1.0.0", Files: files}
}
