package golden

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// Stored is a type whose JSON outlives the release that wrote it.
type Stored[T any] struct {
	// Dir holds its samples. Between them they give every field a value.
	Dir string

	// Open and Encode are the programs' own ways in and out, if those are not plain JSON.
	Open   func([]byte) (*T, error)
	Encode func(*T) ([]byte, error)

	// Hashed is set if the JSON is known by its digest, and so must come out byte for byte as it went in.
	Hashed bool

	// Seed is the start of a new sample. It has the values without which Open would refuse one.
	Seed T
}

// Check returns an error unless every sample opens whole and every field is in a sample.
func (s Stored[T]) Check() error {
	paths, err := filepath.Glob(filepath.Join(s.Dir, "*.json"))
	if err != nil {
		return err
	}
	unset := fieldsOf(reflect.TypeFor[T]())
	for _, path := range paths {
		sample, err := os.ReadFile(path)
		if err == nil {
			err = s.reopen(sample, unset)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	switch {
	case len(unset) == 0:
		return nil
	case !Extending():
		return fmt.Errorf("%s has no value for %s; %s", s.Dir, unset, Advice)
	}

	sample, err := s.newSample(unset)
	if err != nil {
		return fmt.Errorf("making a sample for %s: %w", s.Dir, err)
	}
	return Create(filepath.Join(s.Dir, fmt.Sprintf("%03d.json", len(paths)+1)), sample)
}

// reopen opens and encodes a sample, and strikes out the fields that it sets.
func (s Stored[T]) reopen(sample []byte, unset fields) error {
	var stored bytes.Buffer
	if err := json.Compact(&stored, sample); err != nil {
		return err
	}
	value, err := s.open(stored.Bytes())
	if err != nil {
		return fmt.Errorf("it does not open: %w", err)
	}
	if value == nil {
		return errors.New("it opens as nothing")
	}
	unset.strike(reflect.ValueOf(value))

	encoded, err := s.encode(value)
	var before, after any
	if err := errors.Join(err, json.Unmarshal(sample, &before), json.Unmarshal(encoded, &after)); err != nil {
		return err
	}
	if lost := losses("", before, after); len(lost) > 0 {
		return fmt.Errorf("opening it loses %s", strings.Join(lost, ", "))
	}
	if s.Hashed && !bytes.Equal(encoded, stored.Bytes()) {
		return fmt.Errorf("its digest changes, since fields have moved or unset ones are written: %v", losses("", after, before))
	}
	return nil
}

func (s Stored[T]) newSample(unset fields) ([]byte, error) {
	if err := maps.Clone(unset).fill(reflect.ValueOf(&s.Seed).Elem(), "", false); err != nil {
		return nil, err
	}
	encoded, err := s.encode(&s.Seed)
	var sample bytes.Buffer
	if err := errors.Join(err, json.Indent(&sample, encoded, "", "  ")); err != nil {
		return nil, err
	}
	if err := s.reopen(sample.Bytes(), unset); err != nil {
		return nil, err
	}
	if len(unset) > 0 {
		return nil, fmt.Errorf("%s cannot be stored with a made-up value; give one in the Seed", unset)
	}
	return append(sample.Bytes(), '\n'), nil
}

func (s Stored[T]) open(data []byte) (*T, error) {
	if s.Open != nil {
		return s.Open(data)
	}
	value := new(T)
	return value, json.Unmarshal(data, value)
}

func (s Stored[T]) encode(value *T) ([]byte, error) {
	if s.Encode != nil {
		return s.Encode(value)
	}
	return json.Marshal(value)
}

// losses lists the paths at which one decoded JSON value has something that the other has not.
func losses(path string, before, after any) (lost []string) {
	switch before := before.(type) {
	case map[string]any:
		after, isMap := after.(map[string]any)
		if !isMap {
			return []string{path}
		}
		for key, value := range before {
			lost = append(lost, losses(path+"."+key, value, after[key])...)
		}
	case []any:
		after, _ := after.([]any)
		if len(after) != len(before) {
			return []string{path}
		}
		for i := range before {
			lost = append(lost, losses(fmt.Sprintf("%s[%d]", path, i), before[i], after[i])...)
		}
	default:
		if before != after {
			return []string{path}
		}
	}
	slices.Sort(lost)
	return lost
}
