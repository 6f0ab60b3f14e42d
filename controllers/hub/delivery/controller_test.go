package delivery

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
)

func TestWhichChangesToAProfileReachPlansAtOnce(t *testing.T) {
	pause, note := map[string]string{configv1.ClusterPausedAnnotation: ""}, map[string]string{"note": "edited"}
	for name, c := range map[string]struct {
		after  metav1.ObjectMeta
		atOnce bool
	}{
		"status":                   {metav1.ObjectMeta{Generation: 1}, false},
		"an edit":                  {metav1.ObjectMeta{Generation: 2}, false},
		"an edit, annotated":       {metav1.ObjectMeta{Generation: 2, Annotations: note}, false},
		"an annotation":            {metav1.ObjectMeta{Generation: 1, Annotations: note}, true},
		"a pause":                  {metav1.ObjectMeta{Generation: 1, Annotations: pause}, true},
		"a pause with an edit too": {metav1.ObjectMeta{Generation: 2, Annotations: pause}, true},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Generation: 1}}, &configv1.ClusterProfile{ObjectMeta: c.after}
			NewWithT(t).Expect(isMarked(reconciling.TermsChanged()).Update(event.UpdateEvent{ObjectOld: before, ObjectNew: after})).To(Equal(c.atOnce))
		})
	}
}
