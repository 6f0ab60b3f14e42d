package doctor

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/presence"
	"capstan.dev/capstan/pkg/terminal"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(age time.Duration) *metav1.Time { return new(metav1.NewTime(now.Add(-age))) }

// expectFindings takes each as "Status Reason".
func expectFindings(t *testing.T, what string, check Check, want ...string) {
	t.Helper()
	g := NewWithT(t)
	var found []string
	for _, finding := range check.Findings {
		found = append(found, fmt.Sprint(finding.Status, " ", finding.Reason))
		g.Expect(finding.Advice).NotTo(BeEmpty(), "%s should say what to do", finding.Reason)
	}
	g.Expect(found).To(ConsistOf(want), what)
}

func TestCRDs(t *testing.T) {
	edited := func(edit func(*install.InstalledCRD)) Check {
		crd := install.InstalledCRD{Name: "profiles", Live: &apiextensionsv1.CustomResourceDefinition{}}
		crd.Live.Labels = map[string]string{"app.kubernetes.io/part-of": "capstan"}
		crd.Live.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue}}
		edit(&crd)
		return judgeCRDs([]install.InstalledCRD{crd}, false)
	}
	expectFindings(t, "as installed", edited(func(*install.InstalledCRD) {}))
	expectFindings(t, "gone", edited(func(c *install.InstalledCRD) { c.Live = nil }), "Failed CRDMissing")
	expectFindings(t, "unlabelled", edited(func(c *install.InstalledCRD) { c.Live.Labels = nil }), "Failed CRDForeign")
	expectFindings(t, "deleted", edited(func(c *install.InstalledCRD) { c.Live.DeletionTimestamp = ago(0) }), "Failed CRDTerminating")
	expectFindings(t, "not established", edited(func(c *install.InstalledCRD) { c.Live.Status.Conditions = nil }), "Failed CRDNotServed")
	expectFindings(t, "lacks a field", edited(func(c *install.InstalledCRD) { c.Lacks = []string{"v1.spec.a"} }), "Warning CRDOlder")
	expectFindings(t, "adds a field", edited(func(c *install.InstalledCRD) { c.Adds = []string{"v1.spec.a"} }), "Warning CRDNewer")
	expectFindings(t, "old Cluster API", judgeCRDs(nil, true), "Warning ClusterAPITooOld")
}

func TestHub(t *testing.T) {
	expectFindings(t, "at work", judgeHub(presence.Hub{Seen: now.Add(-time.Second)}, nil, now))
	expectFindings(t, "never started", judgeHub(presence.Hub{}, nil, now), "Failed HubDown")
	expectFindings(t, "killed", judgeHub(presence.Hub{Seen: now.Add(-time.Minute)}, nil, now), "Failed HubDown")
	expectFindings(t, "stopped", judgeHub(presence.Hub{Seen: now, Stopped: true}, nil, now), "Failed HubDown")
}

func TestAgentRoles(t *testing.T) {
	secrets := func(verbs ...string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: verbs}}
	}
	var check Check
	judgeAgentRole(&check, "reader", rightsIn(secrets("get")), rightsIn(secrets("list")))
	expectFindings(t, "list in the place of get", check, "Failed AgentRightsMissing", "Warning AgentRightsWidened")
	NewWithT(t).Expect(check.Findings[1].Affected).To(ConsistOf("reader: list secrets"))
}

func TestEndpoint(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/version":
			_, _ = io.WriteString(w, `{"gitVersion": "v1.37.2"}`)
		case "/guarded/version":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = io.WriteString(w, "<h1>Welcome</h1>")
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca, expires := pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: server.Certificate().Raw}), server.Certificate().NotAfter
	otherCA, _, err := cert.GenerateSelfSignedCertKey("other", nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	examine := func(path string, ca []byte, at time.Time) Check {
		return examineEndpoint(t.Context(), install.Settings{HubURL: server.URL + path, CA: ca}, at)
	}

	const local = "Warning URLLocal"
	expectFindings(t, "an API server", examine("", ca, time.Now()), local)
	expectFindings(t, "one that refuses strangers", examine("/guarded", ca, time.Now()), local)
	expectFindings(t, "a web site", examine("/site", ca, time.Now()), local, "Failed NotAnAPIServer")
	expectFindings(t, "another's CA", examine("", otherCA, time.Now()), local, "Failed CertificateUntrusted")
	expectFindings(t, "no PEM", examine("", []byte("ca"), time.Now()), local, "Failed CAInvalid")
	expectFindings(t, "a week before the CA ends", examine("", ca, expires.AddDate(0, 0, -7)), local, "Warning CAExpiring")
	expectFindings(t, "a day after", examine("", ca, expires.AddDate(0, 0, 1)), local, "Failed CAExpired")
	expectFindings(t, "an old CA beside the new", examine("", append(otherCA, ca...), time.Now().AddDate(2, 0, 0)), local)
	expectFindings(t, "no settings", examineEndpoint(t.Context(), install.Settings{}, now), "Failed SettingsInvalid")
	server.Close()
	expectFindings(t, "nothing there", examine("", ca, time.Now()), local, "Warning URLUnreachable")

	g.Expect(isLocal("https://kubernetes.default.svc")).To(BeTrue())
	g.Expect(isLocal("https://hub.example.com:6443")).To(BeFalse())
}

func agentWith(version, conditionType, reason string) capstanv1.ClusterAgent {
	status := metav1.ConditionFalse
	if reason == capstanv1.ConnectedReason || reason == capstanv1.UpToDateReason {
		status = metav1.ConditionTrue
	}
	return capstanv1.ClusterAgent{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}, Status: capstanv1.ClusterAgentStatus{
		ClusterName: "edge", Mode: capstanv1.ModePull, AgentVersion: version, LastContact: ago(time.Hour),
		Conditions: []metav1.Condition{{Type: conditionType, Status: status, Reason: reason}},
	}}
}

func TestVersions(t *testing.T) {
	with := func(version, reason string) Check {
		return judgeVersions("v1.1.0", "v1.1.0", []capstanv1.ClusterAgent{agentWith(version, capstanv1.UpToDateCondition, reason)})
	}
	expectFindings(t, "all alike", with("v1.1.0", capstanv1.UpToDateReason))
	expectFindings(t, "pinned", with("v1.0.0", capstanv1.UpToDateReason), "Warning AgentDiffers")
	expectFindings(t, "ahead", with("v1.2.0", capstanv1.UpToDateReason), "Warning AgentNewer")
	expectFindings(t, "waiting", with("v1.0.0", capstanv1.WaitingForTurnReason), "Warning UpdatePending")
	expectFindings(t, "undone", with("v1.0.0", capstanv1.UpdateFailedReason), "Failed UpdateFailed")
	expectFindings(t, "an old capstanctl", judgeVersions("v1.0.0", "v1.1.0", nil), "Warning CLIOlder")
	expectFindings(t, "an old hub", judgeVersions("v1.1.0", "v1.0.0", nil), "Warning HubDiffers")
}

func TestAgents(t *testing.T) {
	for reason, status := range map[string]Status{
		capstanv1.SilentReason: Failed, capstanv1.JoinFailedReason: Failed, capstanv1.AgentFailingReason: Failed, capstanv1.InvalidSpecReason: Failed,
		capstanv1.RestoreUnconfirmedReason: Failed, capstanv1.NeverConnectedReason: Warning, "LivenessCheckFailed": Warning,
	} {
		expectFindings(t, reason, judgeAgents([]capstanv1.ClusterAgent{agentWith("", capstanv1.ReadyCondition, reason)}, now), fmt.Sprint(status, " ", reason))
	}
	connected := agentWith("", capstanv1.ReadyCondition, capstanv1.ConnectedReason)
	connected.Status.Unclaimed = []string{"ClusterProfile/old"}
	expectFindings(t, "unclaimed", judgeAgents([]capstanv1.ClusterAgent{connected}, now), "Warning Unclaimed")
}

func TestRemovals(t *testing.T) {
	deleted := func(age time.Duration) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: "cni", DeletionTimestamp: ago(age)}
	}
	judge := func(age time.Duration, summaries int, held ...configv1.HeldRemoval) Check {
		found := removals{profiles: []configv1.AnyProfile{&configv1.ClusterProfile{ObjectMeta: deleted(age), Status: configv1.ProfileStatus{HeldRemovals: held}}}}
		for range summaries {
			spec := configv1.ClusterSummarySpec{Profile: configv1.ProfileReference{Name: "cni"}, Leaving: len(held) > 0}
			found.summaries = append(found.summaries, configv1.ClusterSummary{ObjectMeta: deleted(age), Spec: spec})
		}
		return judgeRemovals(found, now, 10*time.Minute)
	}
	expectFindings(t, "just begun", judge(time.Minute, 2))
	expectFindings(t, "in its clusters", judge(time.Hour, 2), "Failed RemovalStuck")
	expectFindings(t, "on the hub", judge(time.Hour, 0), "Failed DeletionStuck")
	expectFindings(t, "by design", judge(time.Hour, 2, configv1.HeldRemoval{Reason: configv1.HeldAsProtected}), "Warning RemovalHeld")
	expectFindings(t, "a mailbox", judgeRemovals(removals{mailboxes: []corev1.Namespace{{ObjectMeta: deleted(time.Hour)}, {}}}, now, time.Minute), "Warning MailboxStuck")
}

func TestACheckThatCannotRunDoesNotPass(t *testing.T) {
	g := NewWithT(t)
	g.Expect(conclude(Check{Summary: "0 of 0"}, apierrors.NewForbidden(corev1.Resource("namespaces"), "", errors.New("no")))).To(And(
		HaveField("Status", Warning), HaveField("Summary", BeEmpty()), HaveField("Findings", ConsistOf(HaveField("Reason", "NotChecked")))))
	g.Expect(conclude(Check{}, io.EOF)).Error().To(MatchError(io.EOF))
	g.Expect(conclude(Check{Findings: []Finding{{Status: Warning}, {Status: Failed}, {Status: Warning}}}, nil)).To(HaveField("Status", Failed))
}

func TestAReportAt80Columns(t *testing.T) {
	var agents []capstanv1.ClusterAgent
	for i := range 7 {
		agents = append(agents, agentWith("", capstanv1.ReadyCondition, capstanv1.SilentReason))
		agents[i].Status.ClusterName = fmt.Sprint("edge-", i)
	}
	silent := judgeAgents(agents, now)
	silent.Name, silent.Status = "agents", Failed
	page := &terminal.Page{Width: 80}
	Report{Checks: []Check{{Name: "hub", Status: Passed, Summary: "it is at work"}, silent}}.Write(page)
	NewWithT(t).Expect(page.String()).To(Equal(`✓ hub       it is at work
✗ agents    0 of 7 clusters are ready
    Clusters are silent. They keep their add-ons, and get no change.
    - fleet/edge-0: last heard 60m ago
    - fleet/edge-1: last heard 60m ago
    - fleet/edge-2: last heard 60m ago
    - fleet/edge-3: last heard 60m ago
    - fleet/edge-4: last heard 60m ago
    - and 2 more, which -o yaml lists
    The agent's log, in the cluster, says why: kubectl logs -n capstan-system
    deployment/capstan-agent. For an agentless cluster, check its kubeconfig.
    Deregister one that is gone for good.
      capstanctl describe cluster edge-0 -n fleet
`))
}
