package deploy_test

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/schedule"
)

func parseConfig(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Parse([]byte(text), "/etc/despatch")
	if err == nil {
		err = c.RequireServices()
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// withExamples removes the # from each line that is a setting. A sentence has one space after its #.
func withExamples(text string) string {
	return regexp.MustCompile(`(?m)^( *)#(\S|  )`).ReplaceAllString(text, "$1$2")
}

func TestEachSchedulerShowsTheVariablesThatTheExampleAccountsRead(t *testing.T) {
	accounts := parseConfig(t, withExamples(read(t, "despatch.yaml"))).Accounts
	want := []string{accounts["ebay"].Variable("client_secret"), accounts["ebay"].Variable("refresh_token"), accounts["bq"].Variable("api_key")}
	for _, path := range []string{"cron/crontab", "systemd/despatch-.service.d/common.conf", "kubernetes/despatch.yaml"} {
		if got := regexp.MustCompile(`DESPATCH_[A-Z]+_\w+`).FindAllString(read(t, path), -1); !slices.Equal(got, want) {
			t.Errorf("%s shows %q, want %q", path, got, want)
		}
	}
}

func TestTheExampleLinesForGermanyGiveItsDefaultReconciliations(t *testing.T) {
	germany := parseConfig(t, withExamples(read(t, "despatch.yaml"))).Calendar
	for path, line := range map[string]string{
		"systemd/despatch-reconcile.timer": `(?m)^OnCalendar=(?P<hour>\d+):(?P<minute>\d+) (?P<zone>\S+)$`,
		"cron/crontab":                     `(?m)^(?P<minute>\d+) \* \* \* \* despatch-at (?P<zone>\S+) (?P<hour>\d+) reconcile --scheduled$`,
	} {
		pattern := regexp.MustCompile(line)
		for _, day := range testDays {
			var got []time.Time
			for _, found := range pattern.FindAllString(withExamples(read(t, path)), -1) {
				zone, zoneErr := time.LoadLocation(pattern.ReplaceAllString(found, "$zone"))
				slot, err := time.ParseInLocation("2006-01-02 15:4", day+pattern.ReplaceAllString(found, " $hour:$minute"), cmp.Or(zone, time.UTC))
				if err := errors.Join(zoneErr, err); err != nil {
					t.Fatal(err)
				}
				got = append(got, slot)
			}
			slices.SortFunc(got, time.Time.Compare)
			start := at(t, day, "00:00")
			if want := germany.Slots(schedule.Reconcile, start, start.AddDate(0, 0, 1)); !slices.EqualFunc(got, want, time.Time.Equal) {
				t.Errorf("%s reconciles at %v, want %v", path, got, want)
			}
		}
	}
}

func TestTheServersLedgerIsWhereItsServiceMayWrite(t *testing.T) {
	state := "StateDirectory=" + strings.TrimPrefix(filepath.Dir(parseConfig(t, read(t, "despatch.yaml")).Ledger), "/var/lib/")
	if !strings.Contains(read(t, "systemd/despatch-.service.d/common.conf"), state+"\n") {
		t.Errorf("the units lack %s", state)
	}
}

func TestTheClustersSecretsAreWhereTheyAreMounted(t *testing.T) {
	manifests := withExamples(read(t, "kubernetes/despatch.yaml"))
	var configMap struct{ Data map[string]string }
	if err := yaml.Unmarshal([]byte(manifests), &configMap); err != nil {
		t.Fatal(err)
	}
	c := parseConfig(t, configMap.Data["despatch.yaml"])
	ebay, bq := c.Accounts["ebay"], c.Accounts["bq"]
	ledger, err := url.Parse(c.Ledger)
	if err != nil || ledger.Query().Get("sslmode") != "verify-full" {
		t.Fatalf("the ledger %s does not verify its server: %v", c.Ledger, err)
	}
	for _, file := range []string{ledger.Query().Get("sslrootcert"), c.LedgerPasswordFile, c.ListenPasswordFile, c.Amazon.ClientSecretFile, c.Amazon.RefreshTokenFile,
		ebay.ClientSecretFile, ebay.RefreshTokenFile, bq.APIKeyFile} {
		if !strings.Contains(manifests, "name: secrets, mountPath: "+filepath.Dir(file)+",") {
			t.Errorf("%q is not in the secrets' volume", file)
		}
	}
}

func TestTimersAndCronKeepTheDefaultSchedule(t *testing.T) {
	day := at(t, "2027-01-13", "00:00")
	for kind, command := range map[schedule.Kind]string{schedule.Run: "run", schedule.Reconcile: "reconcile --scheduled"} {
		var timer, crontab []string
		for _, slot := range calendar.Slots(kind, day, day.AddDate(0, 0, 1)) {
			slot = slot.In(calendar.Zone())
			timer = append(timer, slot.Format("OnCalendar=15:04 ")+defaults.Timezone)
			crontab = append(crontab, fmt.Sprintf("%d * * * * despatch-at %s %d %s", slot.Minute(), defaults.Timezone, slot.Hour(), command))
		}
		expect := func(path, pattern string, want []string) {
			if got := regexp.MustCompile("(?m)^"+pattern+"$").FindAllString(read(t, path), -1); !slices.Equal(got, want) {
				t.Errorf("%s has %q, want %q", path, got, want)
			}
		}
		expect("systemd/despatch-"+string(kind)+".timer", "OnCalendar=.*", timer)
		expect("cron/crontab", `\d.* `+string(kind)+".*", crontab)
		expect("systemd/despatch-"+string(kind)+".service", "ExecStart=.*", []string{"ExecStart=/usr/local/bin/despatch " + command + " --config /etc/despatch/despatch.yaml"})
	}
}

func TestMessagesOutlastAWeekOfRetries(t *testing.T) {
	type queue struct {
		Seconds int `yaml:"MessageRetentionPeriod"`
		Redrive struct {
			Receives int `yaml:"maxReceiveCount"`
		} `yaml:"RedrivePolicy"`
	}
	const receivesADay, week = 30, 7 * 24 * time.Hour
	main, dead := properties[queue](t, "Queue"), properties[queue](t, "DeadLetterQueue")
	if main.Redrive.Receives <= 7*receivesADay || main.Seconds <= int(week.Seconds()) || dead.Seconds <= main.Seconds {
		t.Errorf("the queue is %+v, and its dead-letter queue %+v", main, dead)
	}
}

func TestCronRunsOnlyAtTheShopsHourAndMailsOnlyTrouble(t *testing.T) {
	if _, err := os.Stat("/usr/share/zoneinfo/Europe/London"); err != nil {
		t.Skipf("the system has no time zones: %v", err)
	}
	for _, c := range []struct {
		name, zone, hour, exits string
		calls, code             int
		mails                   bool
	}{
		{"another hour", "Europe/London", "21", "0", 0, 0, false},
		{"all done", "Europe/London", "9", "0", 1, 0, false},
		{"unfinished", "Europe/London", "9", "1", 1, 1, true},
		{"needs a person", "Europe/London", "9", "3", 1, 3, true},
		{"locked for a while", "Europe/London", "9", "4 4 0", 3, 0, false},
		{"locked for good", "Europe/London", "9", strings.Repeat("4 ", 61), 60, 4, true},
		{"a misspelt zone", "Europe/Londn", "9", "0", 0, 2, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			// The script is read into a shell in which its three programs are functions.
			const shell = `
				date() { [ "$TZ" = Europe/London ] && echo 09 || echo 08; }
				sleep() { :; }
				despatch() {
					echo said; printf x >>"$CALLS"; read -r made <"$CALLS"
					set -- none $EXITS; shift ${#made}; return "$1"
				}
				. cron/despatch-at`
			calls := filepath.Join(t.TempDir(), "calls")
			command := exec.Command("sh", "-c", shell, "despatch-at", c.zone, c.hour, "run")
			command.Env = append(os.Environ(), "CALLS="+calls, "EXITS="+c.exits, "TZ=UTC")
			out, _ := command.CombinedOutput()
			made, _ := os.ReadFile(calls)
			if code := command.ProcessState.ExitCode(); code != c.code || len(made) != c.calls || (len(out) > 0) != c.mails {
				t.Errorf("exit %d after %d calls, printing %q", code, len(made), out)
			}
		})
	}
}
