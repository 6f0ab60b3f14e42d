// Command apidocs writes the API reference and the editors' JSON Schema from the CRDs. Run it at the top of the repository.
package main

import (
	"log"
	"os"
	"path/filepath"

	"capstan.dev/capstan/pkg/install"
)

const (
	referencePath = "docs/reference/api.md"
	schemaPath    = "manifests/schemas/capstan.json"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	files, err := generate()
	if err != nil {
		return err
	}
	for path, content := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func generate() (map[string][]byte, error) {
	crds, err := install.CRDs()
	if err != nil {
		return nil, err
	}
	api := newAPI(crds)
	schema, err := api.jsonSchema()
	return map[string][]byte{referencePath: api.reference(), schemaPath: schema}, err
}
