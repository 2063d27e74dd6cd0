package main

import (
	"os"
	"strings"

	"github.com/despatchfeed/despatch/internal/config"
)

// loadConfig takes the first that is given of --config, DESPATCH_CONFIG_YAML, DESPATCH_CONFIG and despatch.yaml.
// The text comes before DESPATCH_CONFIG because the container image sets that.
func (a *app) loadConfig() (*config.Config, error) {
	if a.configIsInVariable() {
		return config.LoadVariable()
	}
	return config.Load(a.configPath)
}

func (a *app) configIsInVariable() bool {
	return !a.configFlagGiven && strings.TrimSpace(os.Getenv(config.Variable)) != ""
}

// configIsNamed reports whether anything but the default file is meant.
func (a *app) configIsNamed() bool {
	return a.configFlagGiven || a.configIsInVariable() || os.Getenv("DESPATCH_CONFIG") != ""
}
