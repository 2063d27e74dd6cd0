package amazonsim

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	reportsAPI      = "/reports/2021-06-30/"
	allOrdersReport = "GET_FLAT_FILE_ALL_ORDERS_DATA_BY_LAST_UPDATE_GENERAL"
	firstReportID   = 70001
)

// A ReportOutcome is the fate of one order report. The zero value is a true report, gzipped, in UTF-8.
type ReportOutcome struct {
	// Status is Done if empty. InQueue and InProgress last for ever.
	Status FeedStatus
	// Plain leaves the report unzipped, and Cp1252 writes it in that character set.
	Plain, Cp1252 bool
	// CutShort stores only the first half of the report.
	CutShort bool
}

type orderReport struct {
	created    time.Time
	status     FeedStatus // once it has had its time
	documentID string
}

// createReport writes the report at once, in one pass over the orders, and getReport holds it back until it is due.
func (s *Server) createReport(c call) answer {
	var request struct {
		ReportType                 string
		MarketplaceIDs             []string
		DataStartTime, DataEndTime time.Time
	}
	err := c.decode(&request)
	from, to, markets := request.DataStartTime, cmp.Or(request.DataEndTime, c.now), request.MarketplaceIDs
	switch {
	case err != nil:
		return s.malformed(c, "%v", err)
	case request.ReportType != allOrdersReport:
		return s.malformed(c, "reportType %q is not simulated", request.ReportType)
	case len(markets) == 0 || len(markets) > 25 || slices.ContainsFunc(markets, func(id string) bool { return !marketplaceID.MatchString(id) }):
		return s.malformed(c, "%q are not 1 to 25 marketplace ids", markets)
	case from.After(to) || to.After(c.now) || to.Sub(from) > 30*24*time.Hour:
		return s.malformed(c, "the report must span up to 30 days, none of it in the future")
	}
	var outcome ReportOutcome
	if s.settings.ReportOutcome != nil {
		outcome = s.settings.ReportOutcome(len(s.orderReports) + 1)
	}
	r := &orderReport{created: c.now, status: cmp.Or(outcome.Status, Done)}
	if r.status == Done {
		r.documentID = s.store(s.writeOrderReport(from, to, c.now.Add(-s.settings.ReportLag), outcome))
	}
	s.orderReports = append(s.orderReports, r)
	return answer{http.StatusAccepted, object{"reportId": strconv.Itoa(firstReportID + len(s.orderReports) - 1)}}
}

func (s *Server) getReport(c call) answer {
	n, err := strconv.Atoi(c.PathValue("id"))
	if err != nil || n < firstReportID || n-firstReportID >= len(s.orderReports) {
		return apiError(http.StatusNotFound, "NotFound", "There is no such report.")
	}
	r := s.orderReports[n-firstReportID]
	status, documentID := r.status, r.documentID
	if status != InQueue && c.now.Sub(r.created) < s.settings.ReportTime {
		status, documentID = InProgress, ""
	}
	return answer{http.StatusOK, withoutBlanks(object{
		"reportId": c.PathValue("id"), "reportType": allOrdersReport, "createdTime": stamp(r.created),
		"processingStatus": status, "reportDocumentId": documentID,
	})}
}
