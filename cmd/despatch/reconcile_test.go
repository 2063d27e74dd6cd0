package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/test/cluster/loopback"
)

const withExport = "warehouse: [{file: 'export-{date}.csv'}]\n"

func today(s *loopback.Shop) string { return time.Now().In(s.Zone).Format(time.DateOnly) }

func exportRow(s *loopback.Shop, number, warehouse string) string {
	return fmt.Sprintf("%s,DPD,%s,%s 09:00,%s\n", number, loopback.Tracking(number), today(s), warehouse)
}

func writeExport(s *loopback.Shop, rows ...string) string {
	return s.Write("export-"+today(s)+".csv", "Order number,Carrier,Tracking number,Despatch date,Warehouse\n"+strings.Join(rows, ""))
}

func TestADryReconciliationOnlyReadsAndTheRealOneRepairs(t *testing.T) {
	s := enterShop(t, withExport)
	lost, matched := s.Sell(), s.Despatch(1)[0]
	s.Market.ShipElsewhere(matched, loopback.Tracking(matched))
	writeExport(s, exportRow(s, lost, "Leeds"), exportRow(s, matched, "Leeds"))
	const findings = `{"complete": true, "date": %q, "matched": 1, "orders": [{"order_number": %q, "finding": %q}], "messages": {"deleted": %d}}`

	expectLedgerUntouched(t, s, func() {
		expectJSON(t, 3, fmt.Sprintf(findings, today(s), lost, "missing", 0), "reconcile", "--dry-run")
	})
	if s.ExpectNothingSent(lost); len(s.Cloud.Calls()) > 0 {
		t.Errorf("it called %v", s.Cloud.Calls())
	}

	expectJSON(t, 0, fmt.Sprintf(findings, today(s), lost, "repaired", 1), "reconcile", "--date", today(s))
	s.ExpectConfirmedOnce(lost)
	s.ExpectNothingSent(matched)

	holdLock(t, s)
	out, _ := expectExit(t, 0, "reconcile", "--dry-run")
	expectPhrases(t, out, today(s)+": all clear", "2 matched", "the queue was not checked")
}

func TestAMissingExportIsIncompleteWhichWinsOverWorkForAPerson(t *testing.T) {
	s := enterShop(t, withExport)
	due := s.Sell()
	expectJSON(t, 1, fmt.Sprintf(`{"complete": false, "orders": [{"order_number": %q, "finding": "not_despatched"}]}`, due), "reconcile", "--dry-run")
	out, _ := expectExit(t, 1, "reconcile", "--dry-run")
	if expectPhrases(t, out, today(s)+": incomplete", "export-"+today(s)+".csv", due); strings.Contains(out, "all clear") {
		t.Error(out)
	}
	if strings.Contains(out, "Try:") {
		t.Errorf("a dry run suggests a command for what it did not record:\n%s", out)
	}
}

func TestAnExportThatCannotBeReadIsNamedOnce(t *testing.T) {
	s := enterShop(t, "warehouse: [{file: undated.csv}]\n")
	s.Write("undated.csv", "Order number,Carrier,Tracking number\n203-1234567-1234567,DPD,15501234567890\n")
	out, _ := expectExit(t, 1, "reconcile", "--dry-run")
	if expectPhrases(t, out, "undated.csv: no heading is known as despatched_at"); strings.Count(out, "undated.csv") != 1 {
		t.Error(out)
	}
}

func TestTheFindingsSheetHasARowForEachAndNoFormula(t *testing.T) {
	s := enterShop(t, withExport)
	lost, damaged := s.Sell(), "203-9999999-9999999"
	export := writeExport(s, exportRow(s, lost, `"=SUM(1,2)"`), damaged+",DPD,1.55E+13,"+today(s)+",Leeds\n")
	out, _ := expectExit(t, 3, "reconcile", "--dry-run", "--csv=findings.csv")
	expectPhrases(t, out, "complete, with work for a person", "line 3", "2 for a person")

	text, err := os.ReadFile("findings.csv")
	s.Must(err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	s.Must(err)
	order, _ := s.Market.Order(lost)
	for i, row := range rows[1:] {
		if row[2] == "" {
			t.Errorf("row %d has no detail", i+1)
		}
		row[2] = ""
	}
	slices.SortFunc(rows[1:], slices.Compare)
	want := [][]string{
		{"order_number", "finding", "detail", "carrier", "tracking_number", "warehouse", "deadline", "source", "line", "account"},
		{lost, "missing", "", "DPD", loopback.Tracking(lost), "'=SUM(1,2)", order.Deadline.In(s.Zone).Format(time.RFC3339), "", "", "amazon"},
		{damaged, "bad_record", "", "", "", "", "", export, "3", "amazon"},
	}
	if !slices.EqualFunc(rows, want, slices.Equal) {
		t.Errorf("got %q\nwant %q", rows, want)
	}
}

func TestASheetReplacesOnlyAnEarlierSheet(t *testing.T) {
	s := enterShop(t, withExport)
	export := writeExport(s)
	expectExit(t, 0, "report", "--csv=late.csv")
	expectExit(t, 0, "report", "--csv=late.csv")
	for _, args := range [][]string{{"report", "--csv=despatch.db"}, {"reconcile", "--dry-run", "--csv=" + export}} {
		_, log := expectExit(t, 2, args...)
		expectPhrases(t, log, "was left as it is")
	}
	expectExit(t, 0, "reconcile", "--dry-run")
}

func TestRetryRefusesAWordAsATrackingNumber(t *testing.T) {
	_, log := expectExit(t, 2, "retry", enterShop(t, "").Sell(), "--carrier=DPD", "--tracking=NUMBER", "--yes")
	expectPhrases(t, log, "has no digit")
}

func TestATimerThatStartsInTheMorningChecksTheNightBefore(t *testing.T) {
	calendar := config.Default().Calendar
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(8 * time.Hour) // The clock starts at midnight on 1 January 2000.
		for scheduled, want := range map[bool]string{true: "1999-12-31", false: "2000-01-01"} {
			if day, err := dayOf("", scheduled, calendar); err != nil || day.Format(time.DateOnly) != want {
				t.Errorf("with scheduled %t, the day is %s, want %s: %v", scheduled, day, want, err)
			}
		}
	})
}
