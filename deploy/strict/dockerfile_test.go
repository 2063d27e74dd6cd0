package strict_test

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	appsv1 "k8s.io/api/apps/v1"
)

func TestTheImageRunsAsThePodsUserAndNotAsRoot(t *testing.T) {
	file, err := parser.Parse(bytes.NewReader(must(os.ReadFile("../Dockerfile"))))
	if err != nil {
		t.Fatal(err)
	}
	stages, _, err := instructions.Parse(file.AST, nil)
	if err != nil {
		t.Fatal(err)
	}
	user := "root"
	for _, command := range stages[len(stages)-1].Commands {
		if command, is := command.(*instructions.UserCommand); is {
			user = command.User
		}
	}
	pod := find[*appsv1.Deployment](t, manifests(t)).Spec.Template.Spec.SecurityContext
	if want := fmt.Sprintf("%d:%d", *pod.RunAsUser, *pod.RunAsGroup); user != want || *pod.RunAsUser == 0 {
		t.Errorf("the image runs as %s, and the pod as %s", user, want)
	}
}
