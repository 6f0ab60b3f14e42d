package helm

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
)

// requireWholeSchemas refuses a values schema that refers to a URL or a file.
// Helm would load it with the network and the files of the agent, or of the hub.
func requireWholeSchemas(c *chart.Chart) error {
	if outside := outsideReference(c.Schema); outside != "" {
		return fmt.Errorf("%s/values.schema.json refers to %s, and nothing outside a chart is loaded; set options.skipSchemaValidation", c.ChartFullPath(), outside)
	}
	for _, sub := range c.Dependencies() {
		if err := requireWholeSchemas(sub); err != nil {
			return err
		}
	}
	return nil
}

// outsideReference returns the first URL that a schema needs, if any. Its other faults are left for Helm to report.
func outsideReference(schema []byte) string {
	const location = "file:///values.schema.json" // As in Helm.
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return ""
	}
	loader := &refusingLoader{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(loader)
	if compiler.AddResource(location, document) == nil {
		_, _ = compiler.Compile(location)
	}
	return loader.asked
}

type refusingLoader struct{ asked string }

func (l *refusingLoader) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil // Helm takes these for a schema that allows anything.
	}
	l.asked = url
	return nil, errors.ErrUnsupported
}
