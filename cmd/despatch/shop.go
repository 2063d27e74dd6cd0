package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
)

// A shop is the job with its adapters plugged in.
type shop struct {
	*job.Job
}

// openLedger is all that a verb needs if it calls no service.
func (a *app) openLedger() (*config.Config, *ledger.Ledger, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, nil, err
	}
	l, err := ledger.OpenWith(cfg.Ledger, ledger.Options{Locate: cfg.LedgerLocation})
	return cfg, l, err
}

// loadShop builds the adapters from the configuration file and the environment. It opens and calls nothing.
func (a *app) loadShop(ctx context.Context) (*shop, error) {
	cfg, err := a.loadConfig()
	if err == nil {
		err = cfg.RequireServices()
	}
	if err == nil {
		err = cfg.RequireSecrets()
	}
	if err != nil {
		return nil, err
	}
	cloud, err := loadAWS(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return a.newShop(cfg, cloud, http.DefaultClient)
}

func loadAWS(ctx context.Context, cfg *config.Config) (aws.Config, error) {
	// Each parallel poll and delete keeps its connection.
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.MaxIdleConns, t.MaxIdleConnsPerHost = 256, 256 })
	cloud, err := awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithHTTPClient(client), awsconfig.WithRegion(cfg.Queue.Region()), awsconfig.WithLogger(logging.Nop{}))
	if err != nil {
		return cloud, usagef("the AWS settings cannot be used: %w", err)
	}
	if cloud.Region == "" {
		return cloud, usagef("queue.url names no AWS region; set AWS_REGION")
	}
	return cloud, nil
}

// newShop reaches AWS through cloud, and everything else through web.
func (a *app) newShop(cfg *config.Config, cloud aws.Config, web *http.Client) (*shop, error) {
	j, err := job.Build(cfg, job.Services{AWS: cloud, Web: web, Version: buildVersion(), Log: a.log, Progress: a.console.progress})
	if err != nil {
		err = usageError{err}
	}
	return &shop{j}, err
}

// open opens the ledger and watches it, until the caller closes it.
func (s *shop) open() error {
	s.WatchLedger()
	err := s.OpenLedger()
	if err != nil {
		_ = s.Ledger.Close()
	}
	return asUsage(err)
}

// perform opens the ledger for one pass, and alerts if it cannot.
func (s *shop) perform(ctx context.Context, pass func() error) error {
	if err := s.open(); err != nil {
		s.ReportStopped(ctx, err.Error())
		return err
	}
	defer s.Ledger.Close()
	err := pass()
	if ledger.IsBusy(err) {
		return fmt.Errorf("%w\nIt is safe to try again when that has ended", err)
	}
	return err
}

// dryRun does a dry run on a scratch copy of the ledger, and alerts nobody. Only one that receives needs the lock.
func (s *shop) dryRun(ctx context.Context, verb string, receives bool, pass func(context.Context, *job.Job)) error {
	kept := ledger.New(s.Config.Ledger, ledger.Options{Locate: s.Config.LedgerLocation, ForWork: receives})
	defer kept.Close()
	s.UseLedger(kept)
	if err := s.OpenLedger(); err != nil {
		return asUsage(err)
	}
	onScratch := func(ctx context.Context) error {
		scratch, remove, err := kept.Scratch(ctx)
		if err != nil {
			return errors.Join(errors.New("a dry run needs room for a copy of the ledger in the temporary folder"), err)
		}
		defer remove()
		s.Ledger = scratch
		defer s.UseLedger(kept)
		pass(ctx, s.Job)
		return nil
	}
	if receives {
		return s.Locked(ctx, verb+" --dry-run", onScratch)
	}
	return onScratch(ctx)
}
