package deploy_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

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

func templateActions(t *testing.T) (all []string) {
	t.Helper()
	for _, resource := range readTemplate(t).Resources {
		for _, list := range valuesOf("Action", &resource.Properties) {
			var actions []string
			if err := list.Decode(&actions); err != nil {
				t.Fatal(err)
			}
			all = append(all, actions...)
		}
	}
	return all
}

// moduleActions reads each list of actions in the task role's file. A list that is not written out fails the test.
func moduleActions(t *testing.T) (all []string) {
	t.Helper()
	for _, found := range regexp.MustCompile(`Action += (.*)`).FindAllStringSubmatch(read(t, "terraform/ecs/task_role.tf"), -1) {
		if found[1] == `"sts:AssumeRole"` { // This says who may take the role.
			continue
		}
		var actions []string
		if err := json.Unmarshal([]byte(found[1]), &actions); err != nil {
			t.Fatalf("%s: %v", found[0], err)
		}
		all = append(all, actions...)
	}
	return all
}

// Which resource each action may touch is tested in test/independent for the template, and by tofu test for the module.
func TestEachPolicyAllowsEveryCallInTheBinaryAndNoOther(t *testing.T) {
	needed := neededActions(t)
	for action, where := range maps.Clone(needed) {
		for _, implied := range iam.Implied(action) {
			needed[implied] = where
		}
	}
	for policy, allowed := range map[string][]string{"CloudFormation": templateActions(t), "Terraform": moduleActions(t)} {
		for _, action := range allowed {
			if _, is := needed[action]; !is {
				t.Errorf("%s allows %s, which the binary never needs", policy, action)
			}
		}
		for action, where := range needed {
			if !slices.Contains(allowed, action) {
				t.Errorf("%s needs %s, which %s does not allow", where, action, policy)
			}
		}
	}
}

func TestEachBucketMayBeListedSoThatAMissingObjectIsNotARefusal(t *testing.T) {
	for _, name := range []string{"ExportPolicy", "PayloadPolicy"} {
		policy := readTemplate(t).Resources[name].Properties
		on, resources := map[string]string{}, valuesOf("Resource", &policy)
		for i, actions := range valuesOf("Action", &policy) {
			for _, action := range actions.Content {
				on[action.Value] = resources[i].Value
			}
		}
		if on["s3:GetObject"] != on["s3:ListBucket"]+"/*" {
			t.Errorf("%s allows %v", name, on)
		}
	}
}

func TestEachKeyCanBeUsedOnlyThroughItsService(t *testing.T) {
	for name, service := range map[string]string{"QueueKeyPolicy": "sqs.", "ForwardKeyPolicy": "sqs.", "BucketKeyPolicy": "s3."} {
		policy := readTemplate(t).Resources[name].Properties
		statements, services := valuesOf("Action", &policy), valuesOf("kms:ViaService", &policy)
		if len(statements) != 1 || len(services) != 1 || !strings.HasPrefix(services[0].Value, service) {
			t.Errorf("%s has %d statements, and the conditions %v", name, len(statements), services)
		}
	}
}

func TestTheParametersTakeOnlyExactARNs(t *testing.T) {
	const queue, key = "arn:aws:sqs:us-east-2:123456789012:", "arn:aws:kms:us-east-2:123456789012:"
	keys := map[string]bool{"": true, key + "key/1234abcd-12ab-34cd-56ef-1234567890ab": true, key + "key/*": false, key + "alias/shop": false}
	for parameter, values := range map[string]map[string]bool{
		"ForwardQueueArns": {"": true, queue + "shop": true, queue + "shop-2.fifo": true,
			queue + "*": false, "*": false, "https://sqs.us-east-2.amazonaws.com/123456789012/shop": false},
		"ForwardKeyArns": keys, "QueueKeyArns": keys, "BucketKeyArns": keys,
	} {
		pattern := regexp.MustCompile(readTemplate(t).Parameters[parameter].AllowedPattern)
		for value, want := range values {
			if got := pattern.MatchString(value); got != want {
				t.Errorf("%s takes %q: %t, want %t", parameter, value, got, want)
			}
		}
	}
}
