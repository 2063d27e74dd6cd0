// Package deploy_test holds the files here against the program that they deploy.
package deploy_test

import (
	"os"
	"testing"

	"go.yaml.in/yaml/v3"
)

// A template is the part of the CloudFormation file that these tests read.
type template struct {
	Parameters map[string]struct {
		Default        string `yaml:"Default"`
		AllowedPattern string `yaml:"AllowedPattern"`
	} `yaml:"Parameters"`
	Resources map[string]struct {
		Properties yaml.Node `yaml:"Properties"`
	} `yaml:"Resources"`
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readTemplate(t *testing.T) (tmpl template) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(read(t, "cloudformation/despatch.yaml")), &tmpl); err != nil {
		t.Fatal(err)
	}
	return tmpl
}

func properties[T any](t *testing.T, resource string) (p T) {
	t.Helper()
	node := readTemplate(t).Resources[resource].Properties
	if err := node.Decode(&p); err != nil || node.IsZero() {
		t.Fatalf("read resource %s: %v", resource, err)
	}
	return p
}

// valuesOf finds a key at any depth, and so inside either branch of an !If.
func valuesOf(key string, node *yaml.Node) (values []*yaml.Node) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == key {
			values = append(values, child)
		}
		values = append(values, valuesOf(key, child)...)
	}
	return values
}
