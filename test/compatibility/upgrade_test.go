package compatibility

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/test/compatibility/golden"
	"capstan.dev/capstan/test/sandbox"
)

// quiet outlasts the engine's housekeeping and its first retries.
const quiet = 1500 * time.Millisecond

var _ = Describe("Today's engine", func() {
	paths, _ := filepath.Glob("testdata/profiles/deployed-*.yaml") // The pattern is well formed.
	for _, profiles := range paths {
		Context("in the cluster "+nameOf(profiles), Ordered, ContinueOnFailure, func() {
			recording := "testdata/clusters/" + filepath.Base(profiles)
			var s *spoke

			BeforeAll(func(ctx SpecContext) {
				if _, err := os.Stat(recording); err != nil && golden.Extending() {
					record(ctx, profiles, recording)
				}
				Expect(recording).To(BeARegularFile(), golden.Advice)
				s = startSpoke(ctx)
				s.restore(ctx, recording)
			})

			It("writes nothing and makes no Helm revision", func(ctx SpecContext) {
				audit, before := s.Audit().FromNow(), s.addOnVersions(ctx)
				Expect(before).To(HaveKey(ContainSubstring("sh.helm.release.v1.")))
				stop := s.runEngine(ctx)
				s.awaitProvisioned(ctx)
				Consistently(writesIn, quiet).WithArguments(audit).Should(BeEmpty())
				stop()
				Expect(writesIn(audit)).To(BeEmpty())
				Expect(audit.Requests()).To(ContainElement(HaveField("Name", inventoryName)), "the audit log should show the engine")
				Expect(s.addOnVersions(ctx)).To(Equal(before))
			})

			It("still repairs what was deployed", func(ctx SpecContext) {
				s.runEngine(ctx)
				s.awaitProvisioned(ctx)
				var deployed corev1.ConfigMapList
				Expect(s.List(ctx, &deployed, client.InNamespace(addOns))).To(Succeed())
				Expect(len(deployed.Items)).To(BeNumerically(">=", len(plan.FeatureIDs)))
				for _, configMap := range deployed.Items {
					Expect(s.Delete(ctx, &configMap)).To(Succeed())
				}
				for _, configMap := range deployed.Items {
					Eventually(ctx, s.admin.CoreV1().ConfigMaps(addOns).Get).WithArguments(configMap.Name, metav1.GetOptions{}).
						Should(HaveField("Data", configMap.Data))
				}
				s.awaitRest(ctx)
			})

			// A complete feature is not looked at again, so this has each object and release compared with what is stored.
			It("changes no add-on when only the tier changes", func(ctx SpecContext) {
				before := s.addOnVersions(ctx)
				document := s.planDocument()
				next := must(document.Load(ctx))
				next.Sequence++
				for _, entry := range next.Entries {
					for i, feature := range entry.Features {
						feature.Settings.Tier++
						entry.Features[i] = plan.NewFeature(feature.ID, feature.Settings, feature.Parts)
					}
				}
				Expect(document.Save(ctx, next)).To(Succeed())
				s.runEngine(ctx)
				s.awaitProvisioned(ctx)
				Expect(s.addOnVersions(ctx)).To(Equal(before))
			})

			DescribeTable("keeps what it has, and says so, on meeting a later format",
				func(ctx SpecContext, namespace, name string, known int) {
					// If it were read as today's format, the Plan would remove everything and the inventory would own nothing.
					later := must(s.planDocument().Load(ctx))
					later.Sequence++
					for _, entry := range later.Entries {
						later.Withdrawals = append(later.Withdrawals, plan.Withdrawal{ID: entry.Profile.Name, Profile: entry.Profile})
					}
					later.Entries = nil
					var stored map[string][]byte
					s.editSecret(ctx, namespace, name, func(data map[string][]byte) {
						stored = maps.Clone(data)
						data["format"], data["data"] = []byte(strconv.Itoa(known+1)), gzipped(must(json.Marshal(later)))
					})
					DeferCleanup(func(ctx SpecContext) {
						s.editSecret(ctx, namespace, name, func(data map[string][]byte) { maps.Copy(data, stored) })
					})

					audit := s.Audit().FromNow()
					s.runEngine(ctx)
					Consistently(writesIn, quiet).WithArguments(audit).Should(BeEmpty())
					Eventually(ctx, s.report).Should(HaveField("Problem", ContainSubstring(
						"the %s has format %d, and this release knows formats up to %d: upgrade it", name, known+1, known)))
					Expect(writesIn(audit)).To(BeEmpty())
				},
				Entry("of the Plan", mailboxName, mailbox.PlanName, plan.Format),
				Entry("of the inventory", mailbox.SystemNamespace, inventoryName, inventory.Format),
			)

			// Such a document is too large to keep as a file.
			It("opens a document that was cut into pages", func(ctx SpecContext) {
				const pageSize = 960 << 10
				value := strings.Repeat("large ", pageSize/4)
				text := []byte(strconv.Quote(value))
				for name, data := range map[string]map[string][]byte{
					"large":        {"format": []byte("1"), "pages": fmt.Appendf(nil, `{"digest":"%x","size":%d,"name":"large-page"}`, sha256.Sum256(text), len(text))},
					"large-page-0": {"data": gzipped(text[:pageSize])},
					"large-page-1": {"data": gzipped(text[pageSize:])},
				} {
					Expect(s.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: mailboxName, Name: name}, Data: data})).To(Succeed())
				}
				opened := must(content.NewDocument[string](s.admin.CoreV1().Secrets(mailboxName), "large", plan.Format).Load(ctx))
				Expect(sha256.Sum256([]byte(*opened))).To(Equal(sha256.Sum256([]byte(value))))
			})
		})
	}
})

func writesIn(audit sandbox.Audit) (sandbox.Requests, error) {
	requests, err := audit.Requests()
	return requests.Where(sandbox.Request.IsWrite), err
}

// awaitProvisioned waits for a Report that has every feature of the mailbox's Plan provisioned.
func (s *spoke) awaitProvisioned(ctx context.Context) {
	GinkgoHelper()
	wanted := must(s.planDocument().Load(ctx))
	Eventually(ctx, func(g Gomega) {
		report := must(s.report(ctx))
		g.Expect(report.Problem).To(BeEmpty())
		for _, entry := range wanted.Entries {
			for _, feature := range entry.Features {
				g.Expect(report.Feature(entry.Profile, feature.ID)).To(And(
					Not(BeNil()), HaveField("Hash", feature.Hash), HaveField("Message", ""), HaveField("Status", configv1.FeatureProvisioned)))
			}
		}
	}).Should(Succeed())
}

// awaitRest waits until the engine has stopped writing.
func (s *spoke) awaitRest(ctx context.Context) {
	GinkgoHelper()
	last := -1
	Eventually(ctx, func() bool {
		before := last
		last = len(must(writesIn(s.Audit())))
		return last == before
	}).WithPolling(quiet).Should(BeTrue())
}

// record has today's code deploy a file's profiles to an empty cluster, and keeps what the cluster then holds.
func record(ctx context.Context, profiles, recording string) {
	s, hub := startSpoke(ctx), openHub(Default, func(f func()) { DeferCleanup(f) }, profiles)
	storage := content.NewStore(s.admin.CoreV1().Secrets(mailbox.ContentNamespace), content.Loose)
	must(storage.Put(ctx, hubKey.Name(content.Digest(hub.chart)), hub.chart))

	first := &plan.Plan{Epoch: "golden", Sequence: 1}
	first.WrittenBy("hub")
	for _, profile := range hub.profiles {
		entry := plan.Entry{Profile: fleet.ProfileIDOf(profile).InPlan()}
		pass := render.NewPass(must(render.Freeze(ctx, profile, hub, nil)), hub.clusters[0], hub, render.Scratch{})
		for _, feature := range hub.features {
			if feature.Items(profile.GetSpec()) > 0 {
				entry.Features = append(entry.Features, must(pass.Render(ctx, feature, nil)))
			}
		}
		first.Entries = append(first.Entries, entry)
	}
	Expect(s.planDocument().Save(ctx, first)).To(Succeed())

	stop := s.runEngine(ctx)
	s.awaitProvisioned(ctx)
	s.awaitRest(ctx)
	stop()
	Expect(golden.Create(recording, must(yaml.Marshal(s.objects(ctx))))).To(Succeed())
}
