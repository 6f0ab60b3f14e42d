package link

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestTokenIsRenewedHalfwayByTheHubsClock(t *testing.T) {
	for _, skew := range []time.Duration{0, 48 * time.Hour, -48 * time.Hour} {
		onHub := time.Now().Add(skew)
		granted := &authenticationv1.TokenRequest{
			ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(onHub)},
			Status:     authenticationv1.TokenRequestStatus{ExpirationTimestamp: metav1.NewTime(onHub.Add(20 * time.Minute))},
		}
		NewWithT(t).Expect(renewAfter(granted)).To(Equal(10 * time.Minute))
	}
}

func TestAgentsDoNotReconnectTogether(t *testing.T) {
	g := NewWithT(t)
	seen := sets.New[time.Duration]()
	for range 100 {
		delays := reconnectDelays()
		g.Expect(delays.Step()).To(BeNumerically("<", time.Second))
		for range 100 {
			delays.Step()
		}
		delay := delays.Step()
		g.Expect(delay).To(And(BeNumerically(">=", 6*time.Second), BeNumerically("<=", 9*time.Second)))
		seen.Insert(delay.Round(100 * time.Millisecond))
	}
	g.Expect(seen.Len()).To(BeNumerically(">", 10))
}
