package selfupdate

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"capstan.dev/capstan/test/compatibility/golden"
)

// An update is begun by one release and ended by another.
func TestGoldenAnnotationsOpenWhole(t *testing.T) {
	const dir = "../../test/compatibility/testdata/stored/"
	annotated := func(key string, value []byte) record {
		deployment := &appsv1.Deployment{}
		deployment.Annotations = map[string]string{key: string(value)}
		return recordOf(deployment)
	}
	trials := golden.Stored[trial]{
		Dir:  dir + "trial",
		Open: func(data []byte) (*trial, error) { return annotated("capstan.dev/workload-trial", data).trial, nil },
	}
	trials.Seed.LastGood.Template.Spec.Containers = []corev1.Container{{Name: "agent", Image: "registry.example.com/capstan:v1"}}
	rejections := golden.Stored[rejection]{
		Dir: dir + "rejection",
		Open: func(data []byte) (*rejection, error) {
			return annotated("capstan.dev/workload-rejection", data).rejection, nil
		},
	}
	if err := errors.Join(trials.Check(), rejections.Check()); err != nil {
		t.Error(err)
	}
}
