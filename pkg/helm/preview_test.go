package helm

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

func TestPreviewTellsAnOutageFromARefusal(t *testing.T) {
	const down = 0
	for status, unanswered := range map[int]bool{
		down: true, http.StatusInternalServerError: true, http.StatusTooManyRequests: true,
		http.StatusForbidden: false, http.StatusBadRequest: false,
	} {
		g := NewWithT(t)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(server.Close)
		if status == down {
			server.Close()
		}
		config := &rest.Config{Host: server.URL}
		client := NewClient(config, server.Client(), corev1client.NewForConfigOrDie(config), nil, nil, nil)

		_, err := client.Preview(t.Context(), Request{Release: webRelease("{}")})
		g.Expect(err).To(HaveOccurred())
		g.Expect(errors.Is(err, ErrUnanswered)).To(Equal(unanswered), "status %d", status)
	}
}
