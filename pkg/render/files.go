package render

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/pkg/template"
)

// tarballKey is where a ConfigMap or Secret holds a Kustomize tree.
const tarballKey = "kustomize.tar.gz"

// filesReference is what a policyRef and a kustomizationRef have in common.
type filesReference struct {
	reference
	remoteURL *configv1.RemoteURL
	git       *configv1.GitSource
	path      string
	kustomize bool
}

func policyFiles(ref *configv1.PolicyRef) filesReference {
	return filesReference{
		reference: reference{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Optional: ref.Optional},
		remoteURL: ref.RemoteURL, git: ref.Git, path: ref.Path,
	}
}

func kustomizeFiles(ref *configv1.KustomizationRef) filesReference {
	return filesReference{
		reference: reference{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Optional: ref.Optional},
		remoteURL: ref.RemoteURL, git: ref.Git, path: ref.Path, kustomize: true,
	}
}

func filesReferences(spec *configv1.ProfileSpec) (references []filesReference) {
	for i := range spec.PolicyRefs {
		references = append(references, policyFiles(&spec.PolicyRefs[i]))
	}
	for i := range spec.KustomizationRefs {
		references = append(references, kustomizeFiles(&spec.KustomizationRefs[i]))
	}
	return references
}

func (f filesReference) isTree() bool {
	return f.remoteURL != nil || f.git != nil || isFluxKind(f.Kind)
}

func (f filesReference) isTemplate() bool {
	return f.remoteURL != nil && f.remoteURL.Template || f.git != nil && f.git.Template
}

// paths lists the files and directories that are read. None means all.
func (f filesReference) paths() (paths []string) {
	if f.git != nil {
		paths = slices.Clone(f.git.Paths)
	}
	// A kustomization can refer to anything above its own directory.
	if f.path != "" && (!f.kustomize || len(paths) > 0) {
		paths = append(paths, f.path)
	}
	return paths
}

// tree names what is fetched. Of a path that is a template, that is the directory above the first action.
func (f filesReference) tree() treeReference {
	ref := treeReference{Flux: f.reference, RemoteURL: f.remoteURL.DeepCopy(), Selection: source.Selection{Form: source.FormManifests}}
	if f.git != nil {
		ref.Git = f.git.GitRepository.DeepCopy()
	}
	// Flux has already left out what its source says to ignore.
	if f.kustomize || isFluxKind(f.Kind) {
		ref.Selection.Form = source.FormTree
	}
	for _, wanted := range f.paths() {
		if fixed, _, isTemplate := strings.Cut(wanted, "{{"); isTemplate {
			wanted = path.Dir(fixed)
		}
		ref.Selection.Paths = append(ref.Selection.Paths, wanted)
	}
	return ref
}

// files is the content of a policyRef or a kustomizationRef.
type files struct {
	// origin says to a person where it is from. It does not change with the content.
	origin       string
	confidential bool

	// Source is nil if it is optional and does not exist. For a Kustomize tree that was fetched it has no Data.
	*Source
	fetched *Tree
}

// entry names one of the keys of Data to a person.
func (f *files) entry(name string) string {
	if f.fetched != nil {
		return fmt.Sprintf("file %q", name)
	}
	return fmt.Sprintf("key %q", name)
}

// tarball returns a Kustomize tree.
func (f *files) tarball(ctx context.Context, inputs Inputs) ([]byte, error) {
	if f.fetched == nil {
		if len(f.Data[tarballKey]) == 0 {
			return nil, invalid("%s has no key %q", f.origin, tarballKey)
		}
		return f.Data[tarballKey], nil
	}
	archive, err := f.load(ctx, inputs)
	if err != nil {
		return nil, err
	}
	return archive.Packed, nil
}

func (f *files) load(ctx context.Context, inputs Inputs) (*source.Archive, error) {
	archive, err := inputs.Load(ctx, f.fetched.Archive)
	if content.IsLost(err) {
		return nil, &Error{Reason: plan.ReasonFetchFailed, Retry: true, Cause: fmt.Errorf("the hub's copy of %s: %w", f.origin, err)}
	}
	return archive, err
}

// files reads a reference of any kind, and notes what it read.
func (r *reading) files(ctx context.Context, ref filesReference) (*files, error) {
	if !ref.isTree() {
		key, s, err := r.content(ctx, ref.reference)
		return &files{origin: key.String(), confidential: key.Kind == SecretKind, Source: s}, err
	}
	if ref.kustomize && ref.isTemplate() {
		return nil, invalid("template is for policyRefs only; a kustomizationRef has values")
	}
	frozen, err := r.tree(ctx, ref.tree())
	f := &files{origin: frozen.Origin, fetched: frozen.Tree}
	if err != nil || frozen.Absent && ref.Optional {
		return f, err
	}
	if frozen.Tree == nil {
		return nil, frozen.err()
	}

	f.Source = &Source{Switches: frozen.Switches, Subresources: frozen.Subresources, Digest: frozen.Tree.Digest}
	if ref.isTemplate() {
		f.Switches = []string{configv1.TemplateAnnotation}
	}
	if !ref.kustomize {
		if err := r.unpack(ctx, f, ref); err != nil {
			return nil, err
		}
	}
	f.Digest = content.DigestOf(Source{Switches: f.Switches, Subresources: f.Subresources, Digest: f.Digest})
	r.note(f.Digest)
	return f, nil
}

// unpack fills in the files that are this cluster's.
func (r *reading) unpack(ctx context.Context, f *files, ref filesReference) error {
	archive, err := f.load(ctx, r.inputs)
	if err != nil {
		return err
	}
	all, err := archive.Files()
	paths := ref.paths()
	if f.Data = all; err != nil || !slices.ContainsFunc(paths, template.HasActions) {
		return err
	}

	fields := map[string]*string{}
	for i := range paths {
		fields[fmt.Sprintf("path %d", i+1)] = &paths[i]
	}
	if err := r.expandAll(ctx, fields); err != nil {
		return fmt.Errorf("%s: %w", f.origin, err)
	}
	// Among several, a path that comes out empty is left out. It must not stand for the root.
	if ref.git != nil && len(ref.git.Paths) > 0 {
		if paths = slices.DeleteFunc(paths, func(p string) bool { return strings.TrimSpace(p) == "" }); len(paths) == 0 {
			return invalid("%s: every path is empty for this cluster", f.origin)
		}
	}
	chosen, err := all.Below(paths)
	if err != nil {
		return &Error{Reason: plan.ReasonSourceMissing, Cause: fmt.Errorf("%s: %w", f.origin, err)}
	}
	f.Data, f.Digest = chosen, chosen.Digest()
	return nil
}
