package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

// app is the ConfigMap "app" with a value, and a Deployment that takes the outcome of its namespace.
// Each value scales it, so that its readiness has to be reported anew.
func app(value string) string {
	return documents(settings("app", value), deployment("app", len(value)))
}

// doomedApp is app("second"), but its Deployment has that outcome wherever it goes.
func doomedApp(outcome sandbox.Outcome) string {
	const value = "second"
	return documents(settings("app", value), amended(deployment("app", len(value)), fmt.Sprintf("annotations: {%s: %s}", sandbox.OutcomeAnnotation, outcome)))
}

// appValues is the app's value on alpha, beta and gamma.
func appValues() (values []string) {
	for _, spoke := range spokes {
		values = append(values, spoke.configMap("app").value())
	}
	return values
}

func (p profile) awaitReason(reason string) {
	GinkgoHelper()
	Eventually(p.ready).Should(HaveField("Reason", reason))
}

// awaitDeployed waits until the latest revision is provisioned and healthy everywhere, as a user would.
func (p profile) awaitDeployed() {
	GinkgoHelper()
	Expect(p.rollout("status --timeout " + patience.String())).To(ContainSubstring("provisioned and healthy"))
}

func (p profile) rollout(arguments string) string {
	GinkgoHelper()
	return hub.capstanctl("rollout " + arguments + " " + p.name)
}

// rolloutStatus follows a rollout, and returns how the command ended.
func rolloutStatus(arguments string) error {
	_, err := hub.Capstanctl(ctx, strings.Fields("rollout status --timeout "+patience.String()+" "+arguments)...)
	return err
}

// heldRemoval waits until one is held.
func (p profile) heldRemoval() configv1.HeldRemoval {
	GinkgoHelper()
	var held []configv1.HeldRemoval
	Eventually(func() []configv1.HeldRemoval { held = p.status().HeldRemovals; return held }).Should(HaveLen(1))
	return held[0]
}

// confirm runs the command that status gives.
func (p profile) confirm() {
	GinkgoHelper()
	hub.capstanctl(p.heldRemoval().Command[len("capstanctl "):])
}

// unguardAfterwards lets the spec's clean-up delete the profile.
func (p profile) unguardAfterwards() {
	DeferCleanup(func() {
		if !p.object().isGone() {
			p.object().patch("{metadata: {annotations: {" + configv1.ProfilePausedAnnotation + ": null}}, spec: {removal: null}}")
		}
	})
}
