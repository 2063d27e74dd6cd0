package deploy_test

import (
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/web"
)

// The tests of the gate read the template, so this carries what they prove over to the module.
func TestTheModulesGateIsTheTemplates(t *testing.T) {
	parameters := strings.NewReplacer("var.age_alarm.hour", "GateHour", "var.age_alarm.minute", "GateMinute", "var.age_alarm.summer_shift", "SummerShift")
	_, gate, _ := strings.Cut(parameters.Replace(read(t, "terraform/ecs/alarms.tf")), "gate = {\n")
	gate, _, _ = strings.Cut(gate, "\n  }\n")
	got, want := map[string]string{}, map[string]string{}
	for _, found := range regexp.MustCompile(`(?m)^ +(\w+) += "(.*)"$`).FindAllStringSubmatch(gate, -1) {
		got[found[1]] = found[2]
	}
	for _, m := range readGatedAlarm(t, nil).Metrics {
		if m.Expression != "" {
			want[m.ID] = m.Expression
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the module has %q, and the template %q", got, want)
	}
}

func exampleConfig(t *testing.T) *config.Config {
	t.Helper()
	return parseConfig(t, strings.NewReplacer("${queue_url}", "https://sqs.eu-west-2.amazonaws.com/123456789012/despatches",
		"${topic_arn}", "arn:aws:sns:eu-west-2:123456789012:despatch-alerts").Replace(read(t, "terraform/example/despatch.yaml")))
}

// A task that failed this check would be replaced again and again, for as long as the ledger was down.
func TestTheLoadBalancersCheckPassesWhileTheLedgerIsDown(t *testing.T) {
	check := regexp.MustCompile(`path += "(.*)"\s+matcher += "200-499"`).FindStringSubmatch(read(t, "terraform/ecs/page.tf"))
	if check == nil {
		t.Fatal("the target group has no such health check")
	}
	down := ledger.New(filepath.Join(t.TempDir(), "no such folder", "despatch.db"), ledger.Options{})
	defer down.Close()
	for _, users := range []string{"", "ann:hash"} {
		t.Setenv("DESPATCH_SIGN_IN_USERS", users)
		site := web.Handler(web.Options{Ledger: down, Config: exampleConfig(t), Log: zap.NewNop(),
			Password: func() (string, error) { return "secret", nil }, Fault: func() error { return errors.New("the ledger is down") }})
		for path, passes := range map[string]bool{check[1]: true, "/healthz": false} {
			reply := httptest.NewRecorder()
			site.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
			if (reply.Code < 500) != passes {
				t.Errorf("with the users %q, %s answers %d", users, path, reply.Code)
			}
		}
	}
}

func TestTheExampleGivesEachSecretThatItsConfigurationReads(t *testing.T) {
	c := exampleConfig(t)
	main := read(t, "terraform/example/main.tf")
	for _, found := range regexp.MustCompile(`(DESPATCH_\w+) +=`).FindAllStringSubmatch(main, -1) {
		t.Setenv(found[1], "secret")
	}
	for name, secret := range map[string]func() (string, error){"ledger": c.LedgerLocation, "page": c.ListenPassword} {
		if value, err := secret(); !strings.Contains(value, "secret") {
			t.Errorf("the %s's password is %q: %v", name, value, err)
		}
	}
	for _, key := range []string{"client_secret", "refresh_token"} {
		if variable := c.Amazon.Variable(key); os.Getenv(variable) != "secret" {
			t.Errorf("the example lacks %s", variable)
		}
	}
}

func TestAOneOffTaskGetsItsWordsAsTypedAndGivesItsOutputAndCode(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash was not found")
	}
	for _, c := range []struct {
		name, definition, exit, prints string
		code                           int
	}{
		{"needs a person", "arn:definition", "3", "log of despatch/despatch/abc", 3},
		{"never starts", "arn:definition", "None", "never started: no such secret", 2},
		{"a misspelt service", "None", "0", "there is no service called shop", 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			// The script is read into a shell in which its two programs are functions.
			const shell = `
				sleep() { :; }
				aws() {
					case $* in
					*.taskDefinition*) echo "$DEFINITION" ;;
					*.networkConfiguration*) echo {} ;;
					*run-task*) echo "$*" >"$STARTED"; echo arn:task/shop/abc ;;
					*.lastStatus*) echo STOPPED ;;
					*.exitCode*) echo "$EXIT" ;;
					*.stoppedReason*) echo no such secret ;;
					"logs tail /ecs/shop "*) echo "log of $5" ;;
					esac
				}
				. terraform/despatch-task`
			started := filepath.Join(t.TempDir(), "started")
			command := exec.Command("bash", "-c", shell, "despatch-task", "shop", "dismiss", "--note", `the "big" box, A\B`)
			command.Env = append(os.Environ(), "STARTED="+started, "DEFINITION="+c.definition, "EXIT="+c.exit)
			out, _ := command.CombinedOutput()
			if code := command.ProcessState.ExitCode(); code != c.code || !strings.Contains(string(out), c.prints) {
				t.Errorf("exit %d, printing %q", code, out)
			}
			if c.definition != "None" && !strings.Contains(read(t, started), `"command":["dismiss","--note","the \"big\" box, A\\B"]`) {
				t.Errorf("the task was started with %s", read(t, started))
			}
		})
	}
}
