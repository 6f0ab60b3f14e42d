package source

import (
	"encoding/json"
	"errors"
	"io"
)

// jsonVersion has no room for more than is used.
type jsonVersion struct {
	Version string    `json:"version"`
	URLs    [1]string `json:"urls"`
	Digest  string    `json:"digest"`
}

// decodeJSONIndex reads what `helm repo index --json` writes, one version at a time.
func decodeJSONIndex(reader io.Reader) (index, error) {
	decoder, found := json.NewDecoder(reader), &indexBuilder{index: index{}}
	addVersion := func(chart string) error {
		var version jsonVersion
		if err := decodeWhatFits(decoder, &version); err != nil {
			return err
		}
		return found.add(chart, indexEntry{version: version.Version, url: version.URLs[0], digest: version.Digest})
	}
	err := eachMember(decoder, func(field string) error {
		if found.recognized = found.recognized || field == "apiVersion" || field == "entries"; field != "entries" {
			return decodeWhatFits(decoder, &struct{}{})
		}
		return eachMember(decoder, func(chart string) error {
			return eachMember(decoder, func(string) error { return addVersion(chart) })
		})
	})
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed || errors.Is(err, io.EOF) {
		return nil, errNotAnIndex
	} else if err != nil {
		return nil, err
	}
	return found.finish()
}

// eachMember has read called before each value of the next object or list, with its key if it has one. Anything else has no members.
func eachMember(decoder *json.Decoder, read func(key string) error) error {
	opening, err := decoder.Token()
	if _, nests := opening.(json.Delim); err != nil || !nests {
		return err
	}
	for decoder.More() {
		var key json.Token
		if opening == json.Delim('{') {
			if key, err = decoder.Token(); err != nil {
				return err
			}
		}
		name, _ := key.(string)
		if err := read(name); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// decodeWhatFits lets a wrong type spoil only its own field.
func decodeWhatFits[T any](decoder *json.Decoder, into *T) error {
	err := decoder.Decode(into)
	if _, partial := errors.AsType[*json.UnmarshalTypeError](err); partial {
		return nil
	}
	return err
}
