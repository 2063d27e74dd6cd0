package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/internal/warehouse"
)

// longestClosure is how many days back a working day is looked for.
const longestClosure = 31

func (d *Doctor) warehouseChecks() (checks []check) {
	for i, w := range d.Warehouses {
		checks = append(checks, check{"warehouse", "", func(ctx context.Context, n *notes) { d.checkWarehouse(ctx, n, w, d.Config.Warehouse[i]) }})
	}
	if len(checks) == 0 {
		checks = append(checks, check{"warehouse", "", func(_ context.Context, n *notes) {
			n.add(Warning, "no source is configured, so a parcel whose message was lost can be named but not confirmed",
				"add an export or a query under warehouse; try an export with `despatch preview FILE`")
		}})
	}
	return checks
}

// checkWarehouse reads today's records, or the last working day's if today has none and none are due yet.
func (d *Doctor) checkWarehouse(ctx context.Context, n *notes, w job.Warehouse, source config.Source) {
	calendar, now := d.Config.Calendar, time.Now()
	books, closeBooks := job.OpenBooks(d.Config)
	defer closeBooks()
	read := calendar.Day(now)
	records, err := w.Read(ctx, read, 0, books)
	early := calendar.DayToReconcile(calendar.Last(schedule.Reconcile, now)).Before(read)
	if len(records.Records)+len(records.Bad) == 0 && (err == nil || early && errors.Is(err, warehouse.ErrMissingExport)) {
		read = workingDayBefore(calendar, source, read)
		earlier, earlierErr := w.Read(ctx, read, 0, books)
		if err == nil && errors.Is(earlierErr, warehouse.ErrMissingExport) && source.Expected(calendar.Day(now)) {
			read = calendar.Day(now) // today's is there, though empty
		} else {
			records, err = earlier, earlierErr
		}
	}

	date := read.Format(time.DateOnly)
	_, misconfigured := errors.AsType[*config.Error](err)
	switch {
	case misconfigured:
		n.misconfigured(err)
	case errors.Is(err, warehouse.ErrStoppedPartWay):
		n.add(Warning, fmt.Sprintf("%s can be read, but not to its end within %s; %s found so far for %s", w.Name(), plain.Duration(d.Limit), plain.Count(len(records.Records), "parcel"), date),
			"check all of it with a longer --timeout. A reconciliation has longer, but each spends that time, so export fewer days if you can")
	case err != nil:
		n.advised(Failed, w.Name()+": "+strings.TrimPrefix(err.Error(), w.Name()+": "), "check that this machine can read the source, and its settings under warehouse")
	case len(records.Records) == 0:
		n.add(Warning, w.Name()+" can be read, but shows no parcel for "+date, "if parcels did leave, check its keep, columns, date_order or query")
	default:
		n.ok("%s shows %s for %s", w.Name(), plain.Count(len(records.Records), "parcel"), date)
	}
	if len(records.Bad) > 0 {
		first := records.Bad[0]
		n.add(Warning, fmt.Sprintf("%s has %s; line %d: %s", first.Source, plain.Count(len(records.Bad), "unreadable row"), first.Line, first.Reason),
			"mend the rows, or the source's columns and date_order; `despatch reconcile --dry-run` lists them all")
	}
}

func workingDayBefore(calendar *schedule.Calendar, source config.Source, start time.Time) time.Time {
	for range longestClosure {
		if start = calendar.Day(start.Add(-time.Hour)); source.Expected(start) {
			break
		}
	}
	return start
}
