// Package strict_test reads the Kubernetes files and the Dockerfile with their makers' own parsers.
// It is a module of its own, so that those stay out of the binary's.
package strict_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// manifests refuses an unknown kind, and a field that is unknown, repeated or of the wrong type.
func manifests(t *testing.T) (objects []runtime.Object) {
	t.Helper()
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), policyv1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	for _, path := range must(filepath.Glob("../kubernetes/*.yaml")) {
		documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(must(os.ReadFile(path)))))
		for n := 1; ; n++ {
			document, err := documents.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			object, _, err := decoder.Decode(must(document, err), nil, nil)
			if err != nil {
				t.Fatalf("%s, document %d: %v", path, n, err)
			}
			objects = append(objects, object)
		}
	}
	return objects
}

func find[T runtime.Object](t *testing.T, objects []runtime.Object) (found T) {
	t.Helper()
	for _, object := range objects {
		if found, is := object.(T); is {
			return found
		}
	}
	t.Fatalf("there is no %T", found)
	return found
}

func TestEverySelectorFindsThePods(t *testing.T) {
	objects := manifests(t)
	deployment := find[*appsv1.Deployment](t, objects).Spec
	for owner, selector := range map[string]labels.Set{
		"deployment":        deployment.Selector.MatchLabels,
		"spread":            deployment.Template.Spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels,
		"service":           find[*corev1.Service](t, objects).Spec.Selector,
		"disruption budget": find[*policyv1.PodDisruptionBudget](t, objects).Spec.Selector.MatchLabels,
	} {
		if len(selector) == 0 || !selector.AsSelector().Matches(labels.Set(deployment.Template.Labels)) {
			t.Errorf("the %s selects %v, but the pods are labelled %v", owner, selector, deployment.Template.Labels)
		}
	}
}

func TestThePodsReferOnlyToWhatIsDefined(t *testing.T) {
	objects := manifests(t)
	pod := find[*appsv1.Deployment](t, objects).Spec.Template.Spec
	if pod.ServiceAccountName != find[*corev1.ServiceAccount](t, objects).Name {
		t.Errorf("there is no service account %q", pod.ServiceAccountName)
	}
	volumes := map[string]bool{}
	for _, volume := range pod.Volumes {
		volumes[volume.Name] = true
		if volume.ConfigMap != nil && volume.ConfigMap.Name != find[*corev1.ConfigMap](t, objects).Name {
			t.Errorf("there is no config map %q", volume.ConfigMap.Name)
		}
	}
	for _, mount := range pod.Containers[0].VolumeMounts {
		if !volumes[mount.Name] {
			t.Errorf("there is no volume %q", mount.Name)
		}
	}
}
