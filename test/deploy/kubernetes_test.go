package deploy

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"

	"github.com/svmtree/svmtree/internal/testenv"
)

type manifests struct {
	pods    map[string]corev1.PodTemplateSpec // by Deployment
	service *corev1.Service
	budget  *policyv1.PodDisruptionBudget
}

// loadManifests builds the kustomization, and fails on any unknown or repeated field.
func loadManifests(t *testing.T) manifests {
	t.Helper()
	scheme := runtime.NewScheme()
	check(t, new(runtime.NewSchemeBuilder(appsv1.AddToScheme, corev1.AddToScheme, policyv1.AddToScheme)).AddToScheme(scheme))
	decoder := json.NewSerializerWithOptions(json.DefaultMetaFactory, scheme, scheme, json.SerializerOptions{Yaml: true, Strict: true})

	m := manifests{pods: map[string]corev1.PodTemplateSpec{}}
	built := run(t, exec.Command(testenv.Program(t, "kustomize"), "build", deployed("kubernetes")))
	for document := range strings.SplitSeq(built, "\n---\n") {
		object, _, err := decoder.Decode([]byte(document), nil, nil)
		check(t, err)
		switch object := object.(type) {
		case *appsv1.Deployment:
			m.pods[object.Name] = object.Spec.Template
		case *corev1.Service:
			m.service = object
		case *policyv1.PodDisruptionBudget:
			m.budget = object
		}
	}
	return m
}

func TestServiceAndBudgetSelectOnlyServingPods(t *testing.T) {
	t.Parallel()
	m := loadManifests(t)
	for _, selector := range []labels.Set{m.service.Spec.Selector, m.budget.Spec.Selector.MatchLabels} {
		for name, want := range map[string]bool{"svmtree-serve": true, "svmtree-train": false} {
			if got := selector.AsSelector().Matches(labels.Set(m.pods[name].Labels)); got != want {
				t.Errorf("%v selects %s: %v, want %v", selector, name, got, want)
			}
		}
	}
}

func TestPodsTrainAndServeOverTLS(t *testing.T) {
	t.Parallel()
	m, secrets := loadManifests(t), t.TempDir()
	write(t, filepath.Join(secrets, "svmtree", "store"), testenv.StartPostgres(t).NewDatabase(t))
	write(t, filepath.Join(secrets, "svmtree", "classify-token"), "the-token-that-only-classifies")
	token := write(t, filepath.Join(secrets, "svmtree", "token"), "the-token-that-does-everything")
	certificate := writeCertificate(t, filepath.Join(secrets, "svmtree-tls"))

	startPod(t, m.pods["svmtree-train"].Spec, secrets)
	server := startPod(t, m.pods["svmtree-serve"].Spec, secrets)

	env := []string{"SVMTREE_SERVER=" + server.GRPCAddr, "SVMTREE_TLS_CA=" + certificate}
	refused(t, client(t, env, "models", "list"), "token")
	env = append(env, "SVMTREE_TOKEN_FILE="+token)
	example(t, env, "train")
	example(t, env, "traffic")
	if got := rowsClassified(t, server); got != exampleRows {
		t.Errorf("classified %d rows, want %d", got, exampleRows)
	}
}

// startPod runs a pod's container as a process, and tries its probes. The
// directory secrets holds a directory for each Secret, with a file for each key.
func startPod(t *testing.T, pod corev1.PodSpec, secrets string) *testenv.Server {
	t.Helper()
	container := pod.Containers[0]
	var env, mounts, args []string
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil {
			variable.Value = read(t, filepath.Join(secrets, from.SecretKeyRef.Name, from.SecretKeyRef.Key))
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	for _, mount := range container.VolumeMounts {
		for _, volume := range pod.Volumes {
			if volume.Name == mount.Name && volume.Secret != nil {
				mounts = append(mounts, mount.MountPath, filepath.Join(secrets, volume.Secret.SecretName))
			}
		}
	}
	for _, arg := range container.Args {
		args = append(args, strings.NewReplacer(append(mounts, ":50051", ":0", ":8080", "127.0.0.1:0")...).Replace(arg))
	}

	server := testenv.StartServerEnv(t, env, args...)
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe, container.LivenessProbe} {
		_, err := testenv.Get("http://" + server.HTTPAddr + probe.HTTPGet.Path)
		check(t, err)
	}
	return server
}

// writeCertificate saves httptest's key pair for 127.0.0.1 as a TLS Secret.
func writeCertificate(t *testing.T, dir string) (path string) {
	t.Helper()
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	pair := donor.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	check(t, err)
	write(t, filepath.Join(dir, corev1.TLSPrivateKeyKey), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return write(t, filepath.Join(dir, corev1.TLSCertKey), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
}
