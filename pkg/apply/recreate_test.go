package apply

import (
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestProtection(t *testing.T) {
	const (
		job         = "apiVersion: batch/v1, kind: Job"
		claim       = "apiVersion: v1, kind: PersistentVolumeClaim"
		statefulSet = "apiVersion: apps/v1, kind: StatefulSet"
	)
	for name, test := range map[string]struct {
		kind, desired, live string
		protected           bool
	}{
		"a Job":                               {kind: job},
		"a Job that asks to be kept":          {kind: job, desired: "Keep", protected: true},
		"one that someone wants kept":         {kind: job, desired: "Delete", live: "Keep", protected: true},
		"a claim":                             {kind: claim, protected: true},
		"a claim that opts in":                {kind: claim, desired: "Delete"},
		"a claim with a misspelt policy":      {kind: claim, desired: "delete", protected: true},
		"a CRD":                               {kind: "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition", protected: true},
		"a namespace":                         {kind: "apiVersion: v1, kind: Namespace", protected: true},
		"a StatefulSet":                       {kind: statefulSet},
		"a StatefulSet that takes its claims": {kind: statefulSet + ", spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}", protected: true},
	} {
		g := NewWithT(t)
		with := func(policy string) string {
			return test.kind + ", metadata: {annotations: {capstan.dev/deletion-policy: '" + policy + "'}}"
		}
		protected := protection(parsed(g, with(test.desired)), parsed(g, with(test.live))) != ""
		g.Expect(protected).To(Equal(test.protected), name)
	}
}

func TestAPolicyIsNotGotAroundByRecreating(t *testing.T) {
	g := NewWithT(t)
	immutable := apierrors.NewInvalid(schema.GroupKind{Kind: "Job"}, "web", field.ErrorList{field.Invalid(field.NewPath("spec"), "", "field is immutable")})
	g.Expect(namesInvalidField(immutable)).To(BeTrue())

	denied := apierrors.NewInvalid(schema.GroupKind{Kind: "Job"}, "web", nil)
	denied.ErrStatus.Details.Causes = []metav1.StatusCause{{Message: "ValidatingAdmissionPolicy 'frozen' denied request"}}
	g.Expect(namesInvalidField(denied)).To(BeFalse())
	g.Expect(namesInvalidField(apierrors.NewConflict(schema.GroupResource{}, "web", nil))).To(BeFalse())
}
