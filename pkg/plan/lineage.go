package plan

import "slices"

// maxLineage is how many starts of the hub a Plan remembers.
const maxLineage = 32

// Writer is a stretch of a Plan's history that one hub process wrote without a break.
type Writer struct {
	ID string `json:"id"`

	// From is the first sequence that it wrote.
	From int64 `json:"from"`
}

// Position is where a Plan stands in its mailbox's history.
type Position struct {
	Epoch    string `json:"epoch,omitempty"`
	Sequence int64  `json:"sequence,omitempty"`
	Writer   string `json:"writer,omitempty"`

	ConfirmedAt int64 `json:"confirmedAt,omitempty"`
}

// Position returns where the Plan stands.
func (p *Plan) Position() Position {
	return Position{Epoch: p.Epoch, Sequence: p.Sequence, Writer: p.writerOf(p.Sequence), ConfirmedAt: p.Steering.ConfirmedAt}
}

// WrittenBy records who is writing the Plan's present sequence, which must be a new one.
func (p *Plan) WrittenBy(id string) {
	if p.writerOf(p.Sequence) != id {
		kept := p.Lineage[max(0, len(p.Lineage)-maxLineage+1):]
		p.Lineage = append(slices.Clone(kept), Writer{ID: id, From: p.Sequence})
	}
}

// Follows reports whether the Plan may be acted on after the one at a position.
// It may not if the mailbox has gone back in time since, as when the hub is
// restored from a backup, until an operator has confirmed that. The sequence
// alone would not tell, since a restored hub counts on past the agent's.
func (p *Plan) Follows(last Position) bool {
	if p.Epoch != last.Epoch || p.Steering.ConfirmedAt > last.ConfirmedAt {
		return true
	}
	writer := p.writerOf(last.Sequence)
	return p.Sequence >= last.Sequence && (writer == "" || writer == last.Writer)
}

// writerOf returns "" for a sequence that is older than the Plan remembers.
func (p *Plan) writerOf(sequence int64) string {
	for _, writer := range slices.Backward(p.Lineage) {
		if writer.From <= sequence {
			return writer.ID
		}
	}
	return ""
}
