package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/lint"
	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/pkg/printable"
)

// fileFlags are those of the commands that read hub objects from files.
type fileFlags struct {
	paths     []string
	namespace string
}

func (f *fileFlags) addTo(cmd *cobra.Command, defaultNamespace string) {
	cmd.Flags().StringArrayVarP(&f.paths, "filename", "f", nil, `File, directory (read at any depth) or "-" for standard input; can be repeated`)
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "Namespace of the objects that name none (default "+defaultNamespace+")")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return withHelpHint(cmd, fmt.Errorf("unexpected argument %q; each file or directory needs its own -f", args[0]))
		}
		return nil
	}
}

// check refuses files without an object, lest a wrong path pass for a change that does nothing.
func (f *fileFlags) check(files []lint.File, namespace string) (*lint.Result, error) {
	result, err := lint.Check(files, namespace)
	if err == nil && len(f.paths) > 0 && len(result.Objects)+len(result.Problems) == 0 {
		err = fmt.Errorf("there is no object in %s", strings.Join(f.paths, ", "))
	}
	return result, err
}

// objects returns those of the files, or an error that lists what validate would refuse.
func (f *fileFlags) objects(files []lint.File, namespace string) ([]*unstructured.Unstructured, error) {
	result, err := f.check(files, namespace)
	if err != nil {
		return nil, err
	}
	problems := result.Errors()
	if len(problems) == 0 {
		return result.Objects, nil
	}
	lines := []string{"the files have " + fleetview.Counted(len(problems), "error")}
	for _, problem := range problems {
		lines = append(lines, printable.Line(problem.String()))
	}
	return nil, errors.New(strings.Join(lines, "\n"))
}

func (f *fileFlags) namespaceOr(contextNamespace string) string {
	return cmp.Or(f.namespace, contextNamespace, metav1.NamespaceDefault)
}

// previewFlags are those of the commands that render.
type previewFlags struct {
	fileFlags
	autoDependencies bool
}

func (f *previewFlags) addTo(cmd *cobra.Command) {
	f.fileFlags.addTo(cmd, "the context's")
	cmd.Flags().BoolVar(&f.autoDependencies, "auto-deploy-dependencies", true, "As the hub's flag of this name")
}

// request returns a Request that reads the hub, or files alone if hub is nil.
func (f *previewFlags) request(cmd *cobra.Command, hub *connection) (request preview.Request, err error) {
	request.Namespace, request.ManualDependencies = f.namespaceOr(""), !f.autoDependencies
	if hub == nil {
		return request, nil
	}
	if request.Hub, err = hub.connect(cmd); err != nil {
		return request, err
	}
	request.Namespace = f.namespaceOr(hub.namespace)
	request.Secrets, err = corev1client.NewForConfig(hub.config)
	return request, err
}

func checkOutput(cmd *cobra.Command, format string, known ...string) error {
	if !slices.Contains(known, format) {
		return withHelpHint(cmd, fmt.Errorf("unknown output format %q; use %s", format, strings.Join(known, ", ")))
	}
	return nil
}
