package delivery

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/plan"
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

func TestWhatAPlanSaysProvisionally(t *testing.T) {
	entry := func(name string, e plan.Entry) plan.Entry {
		e.Profile.Name, e.Revision = name, "first"
		return e
	}
	p := &plan.Plan{Withdrawals: []plan.Withdrawal{{Profile: plan.Profile{Name: "withdrawn"}}}, Entries: []plan.Entry{
		entry("deployed", plan.Entry{}), entry("pending", plan.Entry{Pending: true}), entry("leaving", plan.Entry{Leaving: true}),
		entry("waiting", plan.Entry{Upcoming: []plan.ObjectName{{}}}), entry("stalled", plan.Entry{Reserved: []plan.ReleaseName{{}}}),
		{Profile: plan.Profile{Name: "new"}},
	}}
	NewWithT(t).Expect(provisionalIn(p)).To(Equal([]plan.Profile{
		{Name: "pending"}, {Name: "leaving"}, {Name: "waiting"}, {Name: "stalled"}, {Name: "new"}, {Name: "withdrawn"},
	}))
}
