package confirm

import (
	"context"
	"fmt"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

var errDryRun = fmt.Errorf("a dry run sends nothing: %w", market.ErrNotApplied)

// readOnly makes sure that no mistake elsewhere lets a dry run change the marketplace.
type readOnly struct{ Marketplace }

func (readOnly) Upload(context.Context, []byte) (string, error)     { return "", errDryRun }
func (readOnly) CreateFeed(context.Context, string) (string, error) { return "", errDryRun }
func (readOnly) CancelFeed(context.Context, string) error           { return errDryRun }
func (readOnly) Confirm(context.Context, feed.Parcel, string) error { return errDryRun }
