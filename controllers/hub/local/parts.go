package local

import (
	"cmp"
	"encoding/json"
	"fmt"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// parts holds, by digest, what was learnt of the ledger's parts, so that a change to one order decodes no other. Its zero value is ready.
type parts struct {
	// previous holds those of the last Plan, and so what is no longer ordered is forgotten.
	current, previous map[string]*outline
}

// outline is all of a part that choosing keepers needs.
type outline struct {
	objects []objectOutline

	// narrowed holds the part's content for each choice of objects that has been asked for.
	narrowed map[string]content.Ref
}

type objectOutline struct {
	id     inventory.ID
	digest string
}

// begin is called before each Plan.
func (p *parts) begin() { p.current, p.previous = map[string]*outline{}, p.current }

func (p *parts) outlineOf(part plan.Part) (*outline, error) {
	digest := part.Content.Digest
	if known := cmp.Or(p.current[digest], p.previous[digest]); known != nil {
		p.current[digest] = known
		return known, nil
	}
	objects, err := decode(part)
	if err != nil {
		return nil, err
	}
	o := &outline{narrowed: map[string]content.Ref{}}
	for _, object := range objects.Items {
		o.objects = append(o.objects, objectOutline{inventory.IDOf(object.Manifest), content.DigestOf(object.Manifest)})
	}
	p.current[digest] = o
	return o, nil
}

// without returns a part's content, less the objects that are dropped.
func (p *parts) without(part plan.Part, dropped func(objectOutline) bool) (content.Ref, error) {
	o, err := p.outlineOf(part)
	if err != nil {
		return content.Ref{}, err
	}
	var kept []int
	for i, object := range o.objects {
		if !dropped(object) {
			kept = append(kept, i)
		}
	}
	choice := fmt.Sprint(kept)
	if ref, known := o.narrowed[choice]; known {
		return ref, nil
	}

	objects, err := decode(part)
	if err != nil {
		return content.Ref{}, err
	}
	for to, from := range kept {
		objects.Items[to] = objects.Items[from]
	}
	objects.Items = objects.Items[:len(kept)]
	data, err := json.Marshal(objects)
	if err != nil {
		return content.Ref{}, err
	}
	o.narrowed[choice] = content.Inline(data)
	return o.narrowed[choice], nil
}

func decode(part plan.Part) (objects plan.Objects, err error) {
	if err := json.Unmarshal([]byte(part.Content.Inline), &objects); err != nil {
		return objects, fmt.Errorf("reading what %s renders for the hub: %w", part.Source, err)
	}
	return objects, nil
}
