package deploy_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/despatchfeed/despatch/test/iam"
)

// sourceFiles lists this module's files that go into the binary, but for those that reach only the simulators.
func sourceFiles(t *testing.T) (files []string) {
	t.Helper()
	const format = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}|{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	out, err := exec.Command("go", "list", "-deps", "-f", format, "../cmd/despatch").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(out)) {
		pkg, file, found := strings.Cut(strings.TrimSpace(line), "|")
		if found && !strings.Contains(pkg, "/internal/sandbox") && !strings.HasSuffix(pkg, "/internal/sandbox/demo") {
			files = append(files, file)
		}
	}
	return files
}

// neededActions finds the calls by their input types, which each must name, and returns where one of each is.
func neededActions(t *testing.T) map[string]token.Position {
	t.Helper()
	needed, positions := map[string]token.Position{}, token.NewFileSet()
	for _, name := range sourceFiles(t) {
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		services := map[string]string{}
		for _, imported := range file.Imports {
			pkg, _ := strconv.Unquote(imported.Path.Value)
			if dir, service := path.Split(pkg); dir == "github.com/aws/aws-sdk-go-v2/service/" {
				services[service] = service
				if imported.Name != nil {
					services[imported.Name.Name] = service
				}
			}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.InterfaceType: // declaring a call is not making it
				return false
			case *ast.SelectorExpr:
				pkg, qualified := n.X.(*ast.Ident)
				if call, is := strings.CutSuffix(n.Sel.Name, "Input"); is && qualified && services[pkg.Name] != "" {
					needed[iam.Action(services[pkg.Name], call)] = positions.Position(n.Pos())
				}
			}
			return true
		})
	}
	return needed
}

// Which resource each action may touch is tested in test/independent, from the calls as they are made.
func TestThePolicyAllowsEveryCallInTheBinaryAndNoOther(t *testing.T) {
	needed, allowed := neededActions(t), map[string]bool{}
	if send, sends := needed["sqs:SendMessage"]; sends {
		for _, action := range iam.KeyActions() {
			needed[action] = send
		}
	}
	var lists []*yaml.Node
	for _, resource := range readTemplate(t).Resources {
		lists = append(lists, valuesOf("Action", &resource.Properties)...)
	}
	for _, list := range lists {
		var actions []string
		if err := list.Decode(&actions); err != nil {
			t.Fatal(err)
		}
		for _, action := range actions {
			allowed[action] = true
			if _, is := needed[action]; !is {
				t.Errorf("the policy allows %s, which the binary never needs", action)
			}
		}
	}
	for action, where := range needed {
		if !allowed[action] {
			t.Errorf("%s needs %s, which the policy does not allow", where, action)
		}
	}
}

func TestTheKeysCanBeUsedOnlyThroughSQS(t *testing.T) {
	policy := readTemplate(t).Resources["ForwardKeyPolicy"].Properties
	statements, services := valuesOf("Action", &policy), valuesOf("kms:ViaService", &policy)
	if len(statements) != 1 || len(services) != 1 || !strings.HasPrefix(services[0].Value, "sqs.") {
		t.Errorf("the policy has %d statements, and the conditions %v", len(statements), services)
	}
}

func TestTheForwardParametersTakeOnlyExactARNs(t *testing.T) {
	const queue, key = "arn:aws:sqs:us-east-2:123456789012:", "arn:aws:kms:us-east-2:123456789012:"
	for parameter, values := range map[string]map[string]bool{
		"ForwardQueueArns": {"": true, queue + "shop": true, queue + "shop-2.fifo": true,
			queue + "*": false, "*": false, "https://sqs.us-east-2.amazonaws.com/123456789012/shop": false},
		"ForwardKeyArns": {"": true, key + "key/1234abcd-12ab-34cd-56ef-1234567890ab": true,
			key + "key/*": false, key + "alias/shop": false},
	} {
		pattern := regexp.MustCompile(readTemplate(t).Parameters[parameter].AllowedPattern)
		for value, want := range values {
			if got := pattern.MatchString(value); got != want {
				t.Errorf("%s takes %q: %t, want %t", parameter, value, got, want)
			}
		}
	}
}
