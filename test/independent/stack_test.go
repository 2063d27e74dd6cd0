//go:build independent

package independent_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// query makes a call by hand, which keeps two more SDK services out of go.mod.
func query[Reply any](m moto, service string, form url.Values) (reply Reply) {
	m.t.Helper()
	request, err := http.NewRequestWithContext(m.t.Context(), http.MethodPost, m.endpoint, strings.NewReader(form.Encode()))
	check(m.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// moto checks no signature, but learns the service and the region from it.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20270101/"+region+"/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	check(m.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(m.t, err)
	if response.StatusCode != http.StatusOK {
		m.t.Fatalf("%s: %s\n%s", form.Get("Action"), response.Status, body)
	}
	check(m.t, xml.Unmarshal(body, &reply))
	return reply
}

// createStack returns the outputs. moto passes over the alarms.
func (m moto) createStack(name string, parameters map[string]string) map[string]string {
	m.t.Helper()
	template, err := os.ReadFile("../../deploy/cloudformation/despatch.yaml")
	check(m.t, err)
	form := url.Values{"Action": {"CreateStack"}, "StackName": {name}, "TemplateBody": {string(template)}, "Capabilities.member.1": {"CAPABILITY_IAM"}}
	n := 0
	for key, value := range parameters {
		n++
		form.Set(fmt.Sprintf("Parameters.member.%d.ParameterKey", n), key)
		form.Set(fmt.Sprintf("Parameters.member.%d.ParameterValue", n), value)
	}
	query[struct{}](m, "cloudformation", form)

	stack := query[struct {
		Outputs []struct{ OutputKey, OutputValue string } `xml:"DescribeStacksResult>Stacks>member>Outputs>member"`
	}](m, "cloudformation", url.Values{"Action": {"DescribeStacks"}, "StackName": {name}})
	outputs := map[string]string{}
	for _, output := range stack.Outputs {
		outputs[output.OutputKey] = output.OutputValue
	}
	return outputs
}

// permissions lists what a stack's policies allow, each as "ACTION RESOURCE", in order.
func (m moto) permissions(outputs map[string]string) (allowed []string) {
	m.t.Helper()
	for name, arn := range outputs {
		if strings.HasSuffix(name, "PolicyArn") {
			allowed = append(allowed, m.allowedBy(arn)...)
		}
	}
	slices.Sort(allowed)
	return allowed
}

func (m moto) allowedBy(policyARN string) (allowed []string) {
	m.t.Helper()
	version := query[struct {
		Document string `xml:"GetPolicyVersionResult>PolicyVersion>Document"`
	}](m, "iam", url.Values{"Action": {"GetPolicyVersion"}, "PolicyArn": {policyARN}, "VersionId": {"v1"}})
	text, err := url.PathUnescape(version.Document)
	check(m.t, err)
	var policy struct {
		Statement []struct {
			Action   []string
			Resource resources
		}
	}
	check(m.t, json.Unmarshal([]byte(text), &policy))
	for _, statement := range policy.Statement {
		for _, action := range statement.Action {
			for _, resource := range statement.Resource {
				allowed = append(allowed, action+" "+resource)
			}
		}
	}
	return allowed
}

// resources are written as one string, or as a list.
type resources []string

func (r *resources) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return json.Unmarshal(text, (*[]string)(r))
}
