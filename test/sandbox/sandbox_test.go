package sandbox_test

import (
	"context"
	"os"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A cluster", func() {
	It("shares no objects with its neighbour, and finishes deleting a namespace", func(ctx SpecContext) {
		Expect(full.EnsureNamespace(ctx, "passing")).To(Succeed())
		key, namespace := client.ObjectKey{Name: "passing"}, &corev1.Namespace{}
		Expect(bare.Get(ctx, key, namespace)).To(MatchError(apierrors.IsNotFound, "not found"))

		Expect(full.Get(ctx, key, namespace)).To(Succeed())
		Expect(full.Delete(ctx, namespace)).To(Succeed())
		Eventually(func() error { return full.Get(ctx, key, namespace) }).Should(MatchError(apierrors.IsNotFound, "not found"))
	})

	It("holds a service account to its rights, and records only its requests", func(ctx SpecContext) {
		audit := full.Audit().FromNow()
		token, err := full.Token(ctx, "default", "default")
		Expect(err).NotTo(HaveOccurred())
		account, err := client.New(full.ConfigWithToken(token), client.Options{})
		Expect(err).NotTo(HaveOccurred())

		secret := &corev1.Secret{}
		secret.Namespace, secret.Name = "default", "denied"
		Expect(account.Create(ctx, secret)).To(MatchError(apierrors.IsForbidden, "forbidden"))
		Expect(full.Create(ctx, secret)).To(Succeed())

		Eventually(func() (map[string]int, error) {
			requests, err := audit.Requests()
			return requests.Where(sandbox.Request.IsWrite).Counts(), err
		}).Should(Equal(map[string]int{"create secrets": 1}))
	})
})

var _ = Describe("The status writer", func() {
	deploy := func(ctx context.Context, namespace string, outcome sandbox.Outcome) {
		Expect(full.EnsureNamespace(ctx, namespace)).To(Succeed())
		Expect(full.SetOutcome(ctx, namespace, outcome)).To(Succeed())
		workloads, err := os.ReadFile("testdata/workloads.yaml")
		Expect(err).NotTo(HaveOccurred())
		Eventually(full.KubectlApply).WithArguments(ctx, string(workloads), "--namespace="+namespace).Should(Succeed())
	}
	states := func(ctx context.Context, namespace string) (map[string]status.Status, error) {
		states := map[string]status.Status{}
		for kind, version := range map[string]string{
			"Deployment": "apps/v1", "DaemonSet": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "Pod": "v1",
		} {
			workload := &unstructured.Unstructured{Object: map[string]any{"apiVersion": version, "kind": kind}}
			if err := full.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "web"}, workload); err != nil {
				return nil, err
			}
			result, err := status.Compute(workload)
			if err != nil {
				return nil, err
			}
			states[kind] = result.Status
		}
		return states, nil
	}

	It("holds workloads until told otherwise", func(ctx SpecContext) {
		deploy(ctx, "held", sandbox.Hold)
		Consistently(states).WithArguments(ctx, "held").Should(And(
			HaveKeyWithValue("Deployment", status.InProgressStatus),
			HaveKeyWithValue("DaemonSet", status.InProgressStatus),
			HaveKeyWithValue("StatefulSet", status.InProgressStatus),
			HaveKeyWithValue("Pod", status.InProgressStatus),
		))

		Expect(full.SetOutcome(ctx, "held", sandbox.Succeed)).To(Succeed())
		Eventually(states).WithArguments(ctx, "held").Should(HaveEach(status.CurrentStatus))
		Expect(full.Kubectl(ctx, "wait", "--namespace=held", "--for=condition=Complete", "job/web")).Error().NotTo(HaveOccurred())
	})

	It("fails the kinds that can fail", func(ctx SpecContext) {
		deploy(ctx, "failing", sandbox.Fail)
		Eventually(states).WithArguments(ctx, "failing").Should(And(
			HaveKeyWithValue("Deployment", status.FailedStatus),
			HaveKeyWithValue("Job", status.FailedStatus),
			HaveKeyWithValue("DaemonSet", status.InProgressStatus),
		))
	})
})

var _ = Describe("A broken API group", func() {
	It("can be an aggregated API that keeps its objects through an outage", func(ctx SpecContext) {
		api, err := full.StartAggregatedAPI(ctx, "gadgets.example.com", bare)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(api.Close)
		Expect(full.KubectlApply(ctx, "{apiVersion: gadgets.example.com/v1, kind: Gadget, metadata: {name: one}}", "--server-side")).To(Succeed())
		const gadget = "/apis/gadgets.example.com/v1/gadgets/one"

		Expect(api.TakeDown(ctx)).To(Succeed())
		Expect(full.Kubectl(ctx, "get", "--raw", gadget)).Error().To(MatchError(ContainSubstring("ServiceUnavailable")))

		Expect(api.BringUp(ctx)).To(Succeed())
		Expect(full.Kubectl(ctx, "get", "--raw", gadget)).To(ContainSubstring(`"name":"one"`))
	})

	It("can be a listed group that answers 404", func(ctx SpecContext) {
		api, err := full.StartAggregatedAPI(ctx, "missing.example.com", bare)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(api.Close)
		Expect(api.AnswerNotFound(ctx)).To(Succeed())

		Expect(full.Kubectl(ctx, "get", "--raw", "/apis")).To(ContainSubstring("missing.example.com/v1"))
		Expect(full.Kubectl(ctx, "get", "--raw", "/apis/missing.example.com/v1")).Error().To(MatchError(ContainSubstring("NotFound")))
	})
})
