package apply

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestInheritedFields(t *testing.T) {
	const marks = `"f:metadata": {"f:labels": {"f:projectsveltos.io/reason": {}}}`
	entry := func(manager, operation, more, fields string) string {
		return fmt.Sprintf("{manager: %s, operation: %s, apiVersion: v1, fieldsType: FieldsV1, %s fieldsV1: {%s}}, ", manager, operation, more, fields)
	}
	for name, test := range map[string]struct {
		kind, entries string
		want          []string
	}{
		"beside another writer": {
			"apiVersion: v1, kind: Service",
			entry(sveltosManager, "Apply", "", marks) + entry(sveltosManager, "Apply", "subresource: status,", `"f:status": {}`) + entry("kubectl", "Update", "", `"f:spec": {}`),
			[]string{"capstan Apply ", "capstan Apply status", "kubectl Update "},
		},
		"after a write of our own": {
			"apiVersion: v1, kind: Service",
			entry("capstan", "Apply", "", `"f:spec": {}`) + entry(sveltosManager, "Apply", "", marks),
			[]string{"capstan Apply "},
		},
		"a CRD, which Sveltos replaces": {
			"apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition",
			entry("manager", "Update", "", marks) + entry("injector", "Update", "", `"f:spec": {}`),
			[]string{"capstan Apply ", "injector Update "},
		},
		"restored from a backup, with fields that no manifest has": {
			"apiVersion: v1, kind: PersistentVolumeClaim", entry("restorer", "Update", "", marks), []string{"restorer Update "},
		},
	} {
		g := NewWithT(t)
		entries, err := inheritedFields(parsed(g, test.kind+", metadata: {managedFields: ["+test.entries+"]}"), FieldManager)
		g.Expect(err).NotTo(HaveOccurred(), name)
		var got []string
		for _, entry := range entries {
			got = append(got, fmt.Sprint(entry.Manager, " ", entry.Operation, " ", entry.Subresource))
		}
		g.Expect(got).To(ConsistOf(test.want), name)
	}
}
