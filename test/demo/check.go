package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"capstan.dev/capstan/test/sandbox"
)

// checkSpokes asks each spoke itself whether it has what the examples give it, and no more.
func checkSpokes(ctx context.Context, fleet *sandbox.Fleet) error {
	announce("Checking the spokes with kubectl and helm")
	var failures []error
	for i, spoke := range spokes() {
		cluster := fleet.Spokes[i]
		var release, domain, exporter, receiver string
		if spoke.domain != "" {
			release, domain = "ingress", "--domain="+spoke.domain
		}
		if spoke.monitored {
			exporter, receiver = "registry.example.com/node-exporter:1.9.0", "on-call@example.com"
		}
		field := func(namespace, object, path string) (string, error) {
			return cluster.Kubectl(ctx, "get", "-n", namespace, object, "--ignore-not-found", "-o", "jsonpath={"+path+"}")
		}
		expect := func(what, want string) func(string, error) {
			return func(got string, err error) {
				if got = strings.TrimSpace(got); err == nil && got != want {
					err = fmt.Errorf("%s: %s is %q, want %q", spoke.name, what, got, want)
				}
				failures = append(failures, err)
			}
		}

		const container = ".spec.template.spec.containers[0]"
		expect("the name in cluster-info", spoke.name)(field("platform", "configmap/cluster-info", ".data.name"))
		expect("the deployed Helm release", release)(cluster.Helm(ctx, "list", "-A", "--deployed", "--short"))
		expect("the ingress's argument", domain)(field("ingress", "deployment/ingress", container+".args[0]"))
		expect("the exporter's image", exporter)(field("monitoring", "daemonset/node-exporter", container+".image"))
		expect("the alerts' receiver", receiver)(field("monitoring", "configmap/alerts", ".data.receiver"))
	}
	if err := errors.Join(append(failures, fleet.Check())...); err != nil {
		return err
	}
	fmt.Println("    Every spoke has what its profiles say, and nothing else.")
	return nil
}
