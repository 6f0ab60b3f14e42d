package compatibility

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/engine"
	"capstan.dev/capstan/pkg/link"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
	"capstan.dev/capstan/test/sandbox"
)

const (
	mailboxName   = "mailbox"
	inventoryName = "capstan-inventory"
	// addOns begins the name of each namespace that a recorded profile deploys to.
	addOns = "golden"
)

// recordedKinds are those that a recorded profile may deploy, in the order of their restoring.
var recordedKinds = []string{"v1 Namespace", "v1 ConfigMap", "apps/v1 Deployment", "v1 Secret"}

// spoke is an API server that also holds its own mailbox. Its audit log shows the engine's requests to the spoke, and no others.
type spoke struct {
	*sandbox.Cluster
	admin    kubernetes.Interface
	asEngine *rest.Config
}

func startSpoke(ctx context.Context) *spoke {
	box := must(sandbox.Start(ctx))
	DeferCleanup(box.Close)
	s := &spoke{Cluster: must(box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "spoke"))[0]}
	s.admin = must(kubernetes.NewForConfig(s.Config))

	Expect(s.Create(ctx, readCRD(Default, "crds/capstan.dev_reports.yaml"))).To(Succeed())
	Expect(s.EnsureNamespace(ctx, mailbox.SystemNamespace)).To(Succeed())
	Expect(s.EnsureNamespace(ctx, mailbox.ContentNamespace)).To(Succeed())
	Eventually(ctx, func() error { return mailbox.Ensure(ctx, s, mailboxName) }).Should(Succeed())

	account := metav1.ObjectMeta{Namespace: mailbox.SystemNamespace, Name: "engine"}
	Expect(s.Create(ctx, &corev1.ServiceAccount{ObjectMeta: account})).To(Succeed())
	Expect(s.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: account.Name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
	})).To(Succeed())
	s.asEngine = s.ConfigWithToken(must(s.Token(ctx, account.Namespace, account.Name)))
	return s
}

// runEngine runs today's engine until stop is called or the spec ends.
func (s *spoke) runEngine(ctx context.Context) (stop func()) {
	// What an earlier engine said must not pass for this one's answer.
	report := s.reportObject(ctx)
	report.Spec.Data = nil
	Expect(s.Update(ctx, report)).To(Succeed())

	hub := link.New(mailboxName, s.admin, logr.Discard())
	e := must(engine.New(engine.Options{
		Cluster: s.asEngine, Mailbox: hub, MaxActive: 4, Log: GinkgoLogr,
		Store: must(kubernetes.NewForConfig(s.asEngine)).CoreV1().Secrets(mailbox.SystemNamespace),
	}))
	stop = task.Start(context.WithoutCancel(ctx), func(ctx context.Context) {
		defer task.Start(ctx, func(ctx context.Context) {
			hub.Beat(ctx, link.Pulse{ClusterID: "spoke", Check: func(context.Context) error { return nil }})
		})()
		e.Run(ctx)
	})
	DeferCleanup(stop)
	return stop
}

func (s *spoke) reportObject(ctx context.Context) *capstanv1.Report {
	report := &capstanv1.Report{}
	Expect(s.Get(ctx, client.ObjectKey{Namespace: mailboxName, Name: mailbox.ReportName}, report)).To(Succeed())
	return report
}

func (s *spoke) report(ctx context.Context) (*plan.Report, error) {
	return plan.DecodeReport(s.reportObject(ctx).Spec)
}

func (s *spoke) planDocument() *content.Document[plan.Plan] {
	return content.NewDocument[plan.Plan](s.admin.CoreV1().Secrets(mailboxName), mailbox.PlanName, plan.Format)
}

// objects returns the add-ons, and all that hub and engine have stored for them.
func (s *spoke) objects(ctx context.Context) (objects []unstructured.Unstructured) {
	own := []string{mailboxName, mailbox.SystemNamespace, mailbox.ContentNamespace}
	for _, kind := range recordedKinds {
		apiVersion, kind, _ := strings.Cut(kind, " ")
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
		Expect(s.List(ctx, list)).To(Succeed())
		for _, object := range list.Items {
			if isAddOn(&object) || slices.Contains(own, object.GetNamespace()) {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// isAddOn holds for Helm's records too.
func isAddOn(object *unstructured.Unstructured) bool {
	return strings.HasPrefix(object.GetNamespace(), addOns) || object.GetKind() == "Namespace" && strings.HasPrefix(object.GetName(), addOns)
}

// addOnVersions maps each object of the add-ons to its resource version.
func (s *spoke) addOnVersions(ctx context.Context) map[string]string {
	versions := map[string]string{}
	for _, object := range s.objects(ctx) {
		if isAddOn(&object) {
			versions[object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName()] = object.GetResourceVersion()
		}
	}
	return versions
}

// restore creates the objects of a recording, with their field managers. No API server takes
// a given UID, so those in the inventory are exchanged for the new ones. Nothing else is touched.
func (s *spoke) restore(ctx context.Context, path string) {
	var objects []unstructured.Unstructured
	Expect(yaml.Unmarshal(must(os.ReadFile(path)), &objects)).To(Succeed())
	uids := map[string]string{}
	for _, recorded := range objects {
		object := recorded.DeepCopy()
		object.SetResourceVersion("")
		object.SetUID("")
		Expect(s.Create(ctx, object)).To(Succeed())
		object.SetManagedFields(recorded.GetManagedFields())
		Expect(s.Update(ctx, object)).To(Succeed())
		uids[string(recorded.GetUID())] = string(object.GetUID())
	}
	s.editSecret(ctx, mailbox.SystemNamespace, inventoryName, func(data map[string][]byte) {
		text := must(content.Decompress(data["data"], content.MaxSize))
		for before, now := range uids {
			text = bytes.ReplaceAll(text, []byte(before), []byte(now))
		}
		data["data"] = gzipped(text)
	})
}

func (s *spoke) editSecret(ctx context.Context, namespace, name string, edit func(data map[string][]byte)) {
	secret := &corev1.Secret{}
	Expect(s.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret)).To(Succeed())
	edit(secret.Data)
	Expect(s.Update(ctx, secret)).To(Succeed())
}
