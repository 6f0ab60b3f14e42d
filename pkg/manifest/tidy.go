package manifest

import (
	"bytes"
	"encoding/json"
)

// Proofread returns the first mistake in how a text is written, whatever its documents hold:
// its encoding, its syntax, a look-alike character or a duplicate key.
func Proofread(data []byte) error {
	_, err := Tidy(data)
	return err
}

// Tidy prepares a text for a library that would stop, in silence, at a form that it does not know.
// It proofreads the documents, and returns those that are not empty as they are written, with "---" between them.
func Tidy(data []byte) ([]byte, error) {
	text, err := DecodeText(data)
	if err != nil {
		return nil, err
	}
	var (
		documents [][]byte
		converter converter
	)
	for section := range sections(text) {
		found, err := section.parse()
		if err != nil {
			return nil, err
		}
		for _, node := range found {
			if _, err := converter.convertTyped(node); err != nil {
				return nil, err
			}
		}
		documents = append(documents, section.cut(len(found))...)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// cut returns the text of each of a section's documents.
func (s section) cut(count int) [][]byte {
	if count == 1 {
		return [][]byte{s.text}
	}
	documents, decoder := make([][]byte, count), json.NewDecoder(bytes.NewReader(s.text))
	for i := range documents {
		var document json.RawMessage
		_ = decoder.Decode(&document) // Only JSON has several in a section, and it has been parsed.
		documents[i] = append(document, '\n')
	}
	return documents
}
