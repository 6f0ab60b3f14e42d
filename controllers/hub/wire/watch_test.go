package wire

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func decoderOf(stream string) decoder {
	return decoder{lines: bufio.NewReader(strings.NewReader(stream))}
}

func TestDecodesEventsOfAnyLength(t *testing.T) {
	g, long := NewWithT(t), strings.Repeat("x", 1<<20)
	d := decoderOf(`{"type":"ADDED","object":{"metadata":{"name":"cni"},"status":{"dependencies":"a\nb` + long + `"}}}` + "\n" +
		`{"object":{"metadata":{"resourceVersion":"7","annotations":{"k8s.io/initial-events-end":"true"}}},"type":"BOOKMARK"}` + "\n")

	kind, object, err := d.Decode()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(kind).To(Equal(watch.Added))
	g.Expect(object).To(Equal(&configv1.ClusterSummary{
		ObjectMeta: metav1.ObjectMeta{Name: "cni"}, Status: configv1.ClusterSummaryStatus{Dependencies: "a\nb" + long},
	}))

	kind, object, err = d.Decode()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(kind).To(Equal(watch.Bookmark))
	g.Expect(object).To(Equal(&configv1.ClusterSummary{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: "7", Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}},
	}))
}

func TestKeepsTheReasonForWhichAWatchEnds(t *testing.T) {
	g := NewWithT(t)
	kind, object, err := decoderOf(`{"type":"ERROR","object":{"kind":"Status","status":"Failure","reason":"Expired","code":410}}` + "\n").Decode()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(kind).To(Equal(watch.Error))
	g.Expect(apierrors.FromObject(object)).To(MatchError(apierrors.IsResourceExpired, "IsResourceExpired"))
}

func TestPassesOnNoBrokenEvent(t *testing.T) {
	for name, c := range map[string]struct{ stream, err string }{
		"cut off":         {`{"type":"DELETED","object":{"metadata":{"name":"cni"}}`, io.EOF.Error()},
		"no JSON":         {"<html>\n", "invalid character"},
		"of another kind": {`{"type":"MODIFIED","object":{"status":"Failure"}}` + "\n", "cannot unmarshal"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := decoderOf(c.stream).Decode()
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.err)))
		})
	}
}

func TestAWatchOutlastsALostConnection(t *testing.T) {
	g := NewWithT(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		if r.URL.Query().Get("resourceVersion") == "7" {
			_, _ = io.WriteString(w, `{"type":"MODIFIED","object":{"metadata":{"name":"cni"}}}`+"\n")
		}
	}))
	defer server.Close()
	watcher, err := NewWatcher(&rest.Config{Host: server.URL})
	g.Expect(err).NotTo(HaveOccurred())

	events, err := watcher.watch(t.Context(), metav1.ListOptions{ResourceVersion: "7"})
	g.Expect(err).NotTo(HaveOccurred())
	defer events.Stop()
	g.Expect(<-events.ResultChan()).To(Equal(watch.Event{Type: watch.Modified, Object: &configv1.ClusterSummary{ObjectMeta: metav1.ObjectMeta{Name: "cni"}}}))
}
