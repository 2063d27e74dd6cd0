package deploy_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/web"
)

// A rule on a metric that has been renamed would stay silent for good.
func TestThePrometheusRulesUseOnlyMetricsThatAreServed(t *testing.T) {
	l, err := ledger.Open(filepath.Join(t.TempDir(), "despatch.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	served := httptest.NewRecorder()
	web.Handler(web.Options{Ledger: l, Config: defaults, Password: defaults.ListenPassword, Log: zap.NewNop()}).
		ServeHTTP(served, httptest.NewRequest(http.MethodGet, "http://localhost/metrics", nil))

	used := regexp.MustCompile(`despatch_\w+`).FindAllString(read(t, "prometheus/rules.yaml"), -1)
	if len(used) == 0 {
		t.Fatal("the rules use no metric")
	}
	for _, name := range used {
		if !strings.Contains(served.Body.String(), "# TYPE "+name+" ") {
			t.Errorf("/metrics (%d) has no %s", served.Code, name)
		}
	}
}
