package command

import (
	"runtime"

	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/preview"
)

// withWorkers gives a request the processes that build kustomizations and render charts.
func withWorkers(request *preview.Request) (stop func()) {
	// One chart gets half of the workers, and a plan often renders one chart for many clusters.
	request.Kustomize, request.Charts = kustomize.NewBuilder(), helm.NewRenderer(2*min(runtime.GOMAXPROCS(0), 4))
	return func() {
		request.Kustomize.Close()
		request.Charts.Close()
	}
}
