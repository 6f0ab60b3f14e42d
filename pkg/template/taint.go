package template

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"capstan.dev/capstan/pkg/redact"
)

// taint follows secrets through a run by their values, so that one that was decoded, cut or hashed is still known.
type taint struct {
	pieces  map[string]bool
	reached bool
}

func (t *taint) add(value any) {
	for _, piece := range redact.Pieces(copyValue(value)) {
		if t.pieces == nil {
			t.pieces = map[string]bool{}
		}
		t.pieces[piece] = true
	}
}

func (t *taint) piecesIn(value any) (found []string) {
	if len(t.pieces) == 0 {
		return nil
	}
	text := strings.Join(redact.Leaves(copyValue(value)), "\n")
	for piece := range t.pieces {
		if strings.Contains(text, piece) {
			found = append(found, piece)
		}
	}
	return found
}

// derive makes a function's result secret, unless the secrets that went in can still be told within it.
func (t *taint) derive(args []any, result any) {
	given := t.piecesIn(args)
	if len(given) == 0 {
		return
	}
	kept := t.piecesIn(result)
	if slices.ContainsFunc(given, func(piece string) bool { return !slices.Contains(kept, piece) }) {
		t.add(result)
	}
}

func (t *taint) print(text string) { t.reached = t.reached || len(t.piecesIn(text)) > 0 }

func (t *taint) printed() []string {
	if !t.reached {
		return nil
	}
	return slices.Sorted(maps.Keys(t.pieces))
}

func (t *taint) mask(err error) error {
	pieces := slices.Sorted(maps.Keys(t.pieces))
	if failure, ok := errors.AsType[*FailError](err); ok {
		failure.Message = redact.Values(errors.New(failure.Message), pieces).Error()
	}
	return redact.Values(err, pieces)
}
