package dbtest

import (
	"cmp"
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
)

func TestMain(m *testing.M) { Main(m) }

func TestEachDatabaseStartsEmptyEvenOnVirtualTime(t *testing.T) {
	for driver, newDSN := range map[string]func(testing.TB) string{
		"pgx": Postgres,
		"mysql": func(t testing.TB) string {
			u, _ := url.Parse(MariaDB(t))
			return "root@tcp(" + u.Host + ")" + u.Path
		},
	} {
		t.Run(driver, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				for range 2 {
					db, err := sql.Open(driver, newDSN(t))
					if err != nil {
						t.Fatal(err)
					}
					if _, err := db.Exec("CREATE TABLE parcel (id integer)"); err != nil {
						t.Error(err)
					}
					db.Close()
				}
			})
		})
	}
}

func TestAServerThatLosesItsPortTakesAnother(t *testing.T) {
	rival, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer rival.Close()
	_, taken, _ := net.SplitHostPort(rival.Addr().String())
	s := *postgres
	s.admin, s.lifeline, s.startErr, s.port = nil, nil, nil, ""
	s.choosePort = func() (string, error) {
		if s.port == "" {
			return taken, nil
		}
		return freePort()
	}
	defer s.stop()
	if got := database(t, &s); strings.Contains(got, ":"+taken+"/") {
		t.Errorf("%s is on the rival's port", got)
	}
}

// verdict records how a test was ended, without ending it.
type verdict struct {
	testing.TB
	said string
}

func (v *verdict) Skipf(format string, args ...any) { v.end("skip " + fmt.Sprintf(format, args...)) }
func (v *verdict) Fatal(args ...any)                { v.end("fail " + fmt.Sprint(args...)) }
func (v *verdict) end(said string)                  { v.said = cmp.Or(v.said, said) }

func TestAMissingServerIsASkipExceptInCI(t *testing.T) {
	for ci, want := range map[string]string{"": "skip", "true": "fail"} {
		t.Setenv("CI", ci)
		v := &verdict{TB: t}
		database(v, &server{debianPackage: "absent-server", programs: [2]string{"absent-init", "absentd"}})
		if !strings.HasPrefix(v.said, want) || !strings.Contains(v.said, "absent-server is not installed") {
			t.Errorf("with CI=%q the verdict is %q, want %s", ci, v.said, want)
		}
	}
}
