// Package config reads and checks despatch.yaml.
package config

import (
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// Config is the whole configuration. docs/configuration.md explains each key.
type Config struct {
	Timezone  string                 `yaml:"timezone"`
	Ledger    string                 `yaml:"ledger"`
	Queue     Queue                  `yaml:"queue"`
	Message   Message                `yaml:"message"`
	Amazon    Account                `yaml:"amazon"`
	Accounts  map[string]Account     `yaml:"accounts"`
	Carriers  map[string]CarrierRule `yaml:"carriers"`
	SKUs      map[string]string      `yaml:"skus"`
	Feed      Feed                   `yaml:"feed"`
	Warehouse []Source               `yaml:"warehouse"`
	Reconcile Reconcile              `yaml:"reconcile"`
	Schedule  Schedule               `yaml:"schedule"`
	Alerts    Alerts                 `yaml:"alerts"`
	History   History                `yaml:"history"`
	Listen    string                 `yaml:"listen"`
	PublicURL string                 `yaml:"public_url"`
	SignIn    SignIn                 `yaml:"sign_in"`
	// Shadow is set while another program still confirms the orders. Nothing is then sent or forwarded.
	Shadow bool `yaml:"shadow"`

	// The files that hold a secret in place of its environment variable.
	LedgerPasswordFile string `yaml:"ledger_password_file"`
	ListenPasswordFile string `yaml:"listen_password_file"`

	// Derived from the keys above when the file is loaded.
	// All has every account that is in use: amazon first, and then by name.
	All      []Account             `yaml:"-"`
	Calendar *schedule.Calendar    `yaml:"-"`
	Rules    intake.Rules          `yaml:"-"`
	Reader   *intake.MessageReader `yaml:"-"`

	// Where the settings came from, for errors.
	file  string
	lines map[string]int
	// written has the paths of the keys that the file gives a value, since a default may depend on that.
	written map[string]bool
}

// Queue says where the messages are and how they are drained.
type Queue struct {
	URL            string        `yaml:"url"`
	DeadLetterURL  string        `yaml:"dead_letter_url"`
	Wait           time.Duration `yaml:"wait"`
	EmptyPolls     int           `yaml:"empty_polls"`
	Visibility     time.Duration `yaml:"visibility"`
	MaxDrain       time.Duration `yaml:"max_drain"`
	PayloadBuckets []string      `yaml:"payload_buckets"`
}

// A CarrierRule maps one of the warehouse's names for a carrier to Amazon's terms.
type CarrierRule struct {
	Code      string `yaml:"code"`
	Name      string `yaml:"name"`
	Service   string `yaml:"service"`
	Untracked bool   `yaml:"untracked"`
}

// CarrierRules is Carriers as the feed package takes them.
func (c *Config) CarrierRules() map[string]feed.CarrierRule {
	rules := make(map[string]feed.CarrierRule, len(c.Carriers))
	for name, rule := range c.Carriers {
		rules[name] = feed.CarrierRule(rule)
	}
	return rules
}

// Feed says how long the marketplace is given.
type Feed struct {
	Wait   time.Duration `yaml:"wait"`
	Poll   time.Duration `yaml:"poll"`
	Settle time.Duration `yaml:"settle"`
}

// A Source is one warehouse's despatch records: File, or SQL with Query.
type Source struct {
	Name         string            `yaml:"name"`
	Account      string            `yaml:"account"`
	File         string            `yaml:"file"`
	Sheet        string            `yaml:"sheet"`
	SQL          string            `yaml:"sql"`
	Query        string            `yaml:"query"`
	PasswordEnv  string            `yaml:"password_env"`
	PasswordFile string            `yaml:"password_file"`
	CAFile       string            `yaml:"ca_file"`
	Columns      map[string]string `yaml:"columns"`
	DateOrder    string            `yaml:"date_order"`
	Timezone     string            `yaml:"timezone"`
	Keep         map[string]Values `yaml:"keep"`
	Ignore       Values            `yaml:"ignore"`
	Days         []string          `yaml:"days"`
	ClosedDates  []string          `yaml:"closed_dates"`

	// Location is Timezone, loaded.
	Location *time.Location `yaml:"-"`
}

// Reconcile bounds what a reconciliation looks at.
type Reconcile struct {
	LookbackDays int    `yaml:"lookback_days"`
	CutOff       string `yaml:"cut_off"`
}

// Schedule holds cron expressions, in the configured time zone.
type Schedule struct {
	Runs      []string `yaml:"runs"`
	Reconcile []string `yaml:"reconcile"`
	Digest    []string `yaml:"digest"`
}

// History bounds the ledger's growth.
type History struct {
	KeepDays int `yaml:"keep_days"`
}
