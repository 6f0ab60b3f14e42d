package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/template"
)

// expand runs a template, once, and notes what it read.
func (r *reading) expand(ctx context.Context, name, text string, confidential bool) (string, error) {
	if !template.HasActions(text) {
		r.note(text)
		return text, nil
	}
	data, err := r.contextFor(ctx, name, text)
	if err != nil {
		return "", err
	}
	var secrets []string
	if r.resources != nil {
		secrets = r.resources.secrets
	}
	output, err := r.run(name, text, data, secrets, confidential)
	r.note(output.Inputs)
	return output.Text, err
}

// run runs a template that is given secrets among its data, and may itself be confidential.
func (r *reading) run(name, text string, data template.Context, secrets []string, confidential bool) (template.Output, error) {
	output, err := template.Expand(name, text, data, secrets...)
	if _, ok := errors.AsType[*template.MissingKeyError](err); ok {
		return output, &Error{Reason: plan.ReasonValueMissing, Cause: err}
	}
	if failed, ok := errors.AsType[*template.FailError](err); ok && !confidential {
		return output, invalid("%w: %s", err, failed.Message)
	}
	if err != nil {
		return output, invalid("%w", err)
	}
	r.volatile = r.volatile || output.Volatile
	r.addSecrets(output.Secrets)
	return output, nil
}

func (r *reading) addSecrets(pieces []string) {
	if len(pieces) > 0 {
		r.secrets, r.tainted = union(r.secrets, pieces), union(r.tainted, pieces)
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// expandEntry returns one key or file of a source, expanded if the source is a template.
func (r *reading) expandEntry(ctx context.Context, place string, s *Source, name string, confidential bool) ([]byte, error) {
	if !s.isTemplate() {
		return s.Data[name], nil
	}
	// Line ends are left to whoever parses the output: a template whose text changed would draw new random values.
	written, err := manifest.ToUTF8(s.Data[name])
	if err != nil {
		return nil, invalid("%s: %w", place, err)
	}
	text, err := r.expand(ctx, place, string(written), confidential)
	return []byte(text), err
}

// contextFor returns the context, with all in it that a template mentions.
func (p *Pass) contextFor(ctx context.Context, name, text string) (template.Context, error) {
	if p.context == nil {
		// Set even on an error, which a change to the cluster can mend.
		p.context = template.Context{}
		p.contextErr = fillContext(p.context, p.cluster)
	}
	if p.contextErr != nil {
		return nil, p.contextErr
	}
	if err := p.loadProviders(ctx, text); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if template.MentionsResources(text) {
		if err := p.loadResources(ctx).err; err != nil {
			return nil, err
		}
	}
	// They are absent while their own names are being expanded.
	if p.resources != nil && p.resources.objects != nil {
		p.context[template.ResourcesKey] = p.resources.objects
	}
	return p.context, nil
}

// expandAll expands fields of a spec in place.
func (r *reading) expandAll(ctx context.Context, fields map[string]*string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if *fields[name], err = r.expand(ctx, name, *fields[name], false); err != nil {
			return err
		}
	}
	return nil
}

// loadProviders reads the provider objects that a template mentions, so that one that mentions none needs no right to them.
func (p *Pass) loadProviders(ctx context.Context, text string) error {
	for _, offered := range []struct {
		name string
		fleet.Provider
	}{{"InfrastructureProvider", p.cluster.Infrastructure}, {"KubeadmControlPlane", p.cluster.ControlPlane}} {
		if p.context[offered.name] != nil || !strings.Contains(text, offered.name) {
			continue
		}
		if offered.Name == "" {
			p.context[offered.name] = map[string]any{}
			continue
		}
		object, err := p.inputs.Provider(ctx, p.cluster.ID.Namespace, offered.Provider)
		if err == nil && object == nil {
			err = missing(SourceKey{Kind: offered.Kind, Namespace: p.cluster.ID.Namespace, Name: offered.Name})
		}
		if err != nil {
			return fmt.Errorf(".%s: %w", offered.name, err)
		}
		p.context[offered.name] = steady(object)
	}
	return nil
}

// steady drops the fields that change on every write, and would make every write an input.
func steady(object *unstructured.Unstructured) map[string]any {
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	return object.Object
}

func fillContext(data template.Context, cluster *fleet.Cluster) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(cluster.Object)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: fields}
	reference := cluster.ID.Reference()
	object.SetGroupVersionKind(reference.GroupVersionKind())

	values, err := manifest.ParseValues([]byte(object.GetAnnotations()[capstanv1.TemplateValuesAnnotation]))
	if err != nil {
		return invalid("the cluster's annotation %s: %w", capstanv1.TemplateValuesAnnotation, err)
	}
	fromSpec, err := manifest.ParseValues(cluster.TemplateValues)
	if err != nil {
		return fmt.Errorf("the cluster's spec.templateValues: %w", err)
	}
	maps.Copy(data, template.Context{
		"Cluster": steady(object), "ClusterNamespace": cluster.ID.Namespace, "ClusterName": cluster.ID.Name,
		"ClusterValues": mergeValues(values, fromSpec),
	})
	return nil
}
