//go:build models

package models

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
)

var folder = flag.String("models", "", "the folder that holds amazon, ebay and mirakl")

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	if *folder == "" {
		t.Skip("no models were given: run make test-models MODELS=DIR")
	}
	content, err := os.ReadFile(filepath.Join(*folder, name))
	if err != nil {
		t.Fatalf("%v; docs/marketplace-checks.md lists what MODELS must hold", err)
	}
	return content
}

func decode[T any](t *testing.T, content []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(content, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// A model is one OpenAPI document, rooted at any host.
type model struct {
	*openapi3.T
	basePath string
	router   routers.Router
}

// loadModel reads Swagger 2 or OpenAPI 3. mend, unless nil, corrects it where the vendor's service is known to differ.
func loadModel(t *testing.T, name, basePath string, mend func(*openapi3.T)) model {
	t.Helper()
	content := readFile(t, name)
	m := model{basePath: basePath}
	var err error
	if decode[struct{ Swagger string }](t, content).Swagger == "" {
		m.T, err = openapi3.NewLoader().LoadFromData(content)
	} else if m.T, err = openapi2conv.ToV3(new(decode[openapi2.T](t, content))); err == nil {
		// Swagger 2 joins a list with commas, which the conversion forgets.
		for _, operation := range m.operations() {
			for _, p := range operation.Parameters {
				p.Value.Explode = new(false)
			}
		}
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	if mend != nil {
		mend(m.T)
	}
	m.Servers = openapi3.Servers{{URL: basePath + "/"}}
	if m.router, err = gorillamux.NewRouter(m.T); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return m
}

// An operation is one call of a model. Its path has a placeholder in braces for each id.
type operation struct {
	*openapi3.Operation
	method, path string
}

func (m model) operations() (all []operation) {
	for path, item := range m.Paths.Map() {
		for method, o := range item.Operations() {
			all = append(all, operation{o, method, m.basePath + path})
		}
	}
	return all
}

// eachProperty visits the schema of every property of every named schema.
func eachProperty(doc *openapi3.T, visit func(owner string, property *openapi3.Schema)) {
	for name, schema := range doc.Components.Schemas {
		for _, property := range schema.Value.Properties {
			visit(name, property.Value)
		}
	}
}

// unknownFields lists the paths of the fields that a schema does not name, which OpenAPI lets pass.
// A field is known if any of the schemas that may describe its object names it.
func unknownFields(path string, value any, schemas ...*openapi3.SchemaRef) (unknown []string) {
	var shapes []*openapi3.Schema
	for len(schemas) > 0 {
		next := schemas[0]
		if schemas = schemas[1:]; next != nil && !slices.Contains(shapes, next.Value) {
			shapes = append(shapes, next.Value)
			schemas = slices.Concat(schemas, next.Value.AllOf, next.Value.OneOf, next.Value.AnyOf)
		}
	}
	within := func(pick func(*openapi3.Schema) *openapi3.SchemaRef) (found []*openapi3.SchemaRef) {
		for _, shape := range shapes {
			if schema := pick(shape); schema != nil {
				found = append(found, schema)
			}
		}
		return found
	}
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			unknown = append(unknown, unknownFields(path+"[]", element, within(func(s *openapi3.Schema) *openapi3.SchemaRef { return s.Items })...)...)
		}
	case map[string]any:
		isMap := slices.ContainsFunc(shapes, func(s *openapi3.Schema) bool { return s.AdditionalProperties.Schema != nil })
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if field := within(func(s *openapi3.Schema) *openapi3.SchemaRef { return s.Properties[key] }); len(field) > 0 {
				unknown = append(unknown, unknownFields(path+"."+key, value[key], field...)...)
			} else if !isMap {
				unknown = append(unknown, path+"."+key)
			}
		}
	}
	return slices.Compact(unknown)
}

var (
	// proseEnum matches the line on which Amazon's and Mirakl's descriptions list a field's values.
	proseEnum = regexp.MustCompile("(?m)^(Enum|\\*\\*Possible values\\*\\*): `.*$")
	enumValue = regexp.MustCompile("`\"?(\\w+)\"?`")
)

// enforceProseEnums makes a rule of each list of values that a model gives only in words.
func enforceProseEnums(doc *openapi3.T) {
	eachProperty(doc, func(_ string, property *openapi3.Schema) {
		values := enumValue.FindAllStringSubmatch(proseEnum.FindString(property.Description), -1)
		if property.Items != nil {
			property = property.Items.Value
		}
		if property.Type.Is(openapi3.TypeString) && len(property.Enum) == 0 {
			for _, value := range values {
				property.Enum = append(property.Enum, value[1])
			}
		}
	})
}
