package manifest

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

func TestRank(t *testing.T) {
	g := NewWithT(t)
	previous := -1
	for _, peers := range [][]string{
		{"Namespace", "CustomResourceDefinition.apiextensions.k8s.io"},
		{"StorageClass.storage.k8s.io", "PriorityClass.scheduling.k8s.io"},
		{"ServiceAccount", "Role.rbac.authorization.k8s.io"},
		{"RoleBinding.rbac.authorization.k8s.io"},
		{"ConfigMap", "Secret", "PersistentVolumeClaim"},
		{"Service"},
		{"Deployment.apps", "Job.batch"},
		{"Service.example.com", "Gateway.gateway.networking.k8s.io"},
		{"ValidatingAdmissionPolicy.admissionregistration.k8s.io", "APIService.apiregistration.k8s.io"},
	} {
		rank := Rank(schema.ParseGroupKind(peers[0]))
		g.Expect(rank).To(BeNumerically(">", previous), peers[0])
		for _, kind := range peers {
			g.Expect(Rank(schema.ParseGroupKind(kind))).To(Equal(rank), kind)
		}
		previous = rank
	}
}

func TestNoKindOfClientGoIsCustom(t *testing.T) {
	for kind := range scheme.Scheme.AllKnownTypes() {
		NewWithT(t).Expect(IsCustom(kind.GroupKind())).To(BeFalse(), kind.String())
	}
}
