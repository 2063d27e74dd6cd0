package doctor_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/doctor"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/warehouse"
)

func TestEachPayloadBucketIsTried(t *testing.T) {
	synctest.Test(t, fault(func(s *shop) {
		s.cloud.ConfigureBucket("ireland", awssim.BucketConfig{Region: "eu-west-1"})
		s.cloud.ConfigureBucket("unlisted", awssim.BucketConfig{DenyList: true})
		s.adjust = func(d *doctor.Doctor) { d.Config.Queue.PayloadBuckets = []string{"ireland", "unlisted", "misspelt"} }
	}, "warning payloads: s3:ListBucket", "failed payloads: no bucket misspelt"))
}

func TestAQueuesOwnKMSKeyIsNamedWithThePermissionsThatItNeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t)
		s.queue.KMSKey, s.dead.KMSKey = "alias/parcels", "alias/dead"
		r := s.examine()
		s.expect(r)
		for _, want := range []string{"alias/parcels, so receiving needs kms:Decrypt", "alias/dead, so dead-lettering needs kms:GenerateDataKey"} {
			if !slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool { return strings.Contains(f.Detail, want) }) {
				t.Errorf("no finding says %q: %+v", want, r.Findings)
			}
		}
	})
}

// A longExport is still being read when the time is up.
type longExport struct{ job.Warehouse }

func (l longExport) Read(ctx context.Context, day time.Time, back int, books record.Books) (intake.Rows, error) {
	rows, _ := l.Warehouse.Read(ctx, day, back, books)
	<-ctx.Done()
	return rows, fmt.Errorf("%w: %w", warehouse.ErrStoppedPartWay, ctx.Err())
}

func TestAnExportTooLongToReadInTimeIsOnlyAWarning(t *testing.T) {
	synctest.Test(t, fault(func(s *shop) {
		s.adjust = func(d *doctor.Doctor) { d.Warehouses[0] = longExport{d.Warehouses[0]} }
	}, "warning warehouse: 1 parcel found so far"))
}
