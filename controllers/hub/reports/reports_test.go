package reports

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/plan"
)

func TestDecodesEachVersionOfEachMailboxOnce(t *testing.T) {
	g, decoder := NewWithT(t), &Decoder{}
	decode := func(mailbox, version string, sequence int64) *plan.Report {
		spec, err := (&plan.Report{Sequence: sequence}).Encode()
		g.Expect(err).NotTo(HaveOccurred())
		report, err := decoder.Decode(&capstanv1.Report{ObjectMeta: metav1.ObjectMeta{Namespace: mailbox, ResourceVersion: version}, Spec: spec})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(report.Sequence).To(Equal(sequence))
		return report
	}

	first := decode("alpha", "1", 10)
	decode("beta", "1", 20)
	g.Expect(decode("alpha", "1", 10)).To(BeIdenticalTo(first))

	second := decode("alpha", "2", 11)
	decoder.Forget("alpha")
	g.Expect(decode("alpha", "2", 11)).NotTo(BeIdenticalTo(second))
}
