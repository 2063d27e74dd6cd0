package main

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// needs checks the number of a verb's arguments, and says what they are.
func needs(least, most int, what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return errors.New("give " + what)
		}
		return nil
	}
}

func timeoutFlag(command *cobra.Command, o *job.Options) {
	command.Flags().DurationVar(&o.Timeout, "timeout", job.DefaultTimeout, "stop the work after this long, and then tidy up")
	command.PreRunE = func(*cobra.Command, []string) error {
		if o.Timeout <= 0 {
			return usagef("--timeout must be more than zero, such as 20m")
		}
		return nil
	}
}

// commandUser is who a command's action is recorded under. Under sudo it is the person, and not the account that they became.
func commandUser() order.Operator {
	name := "uid " + strconv.Itoa(os.Getuid()) // A container may have no list of users.
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return order.Operator{Name: cmp.Or(os.Getenv("SUDO_USER"), name)}
}

func noteFlag(command *cobra.Command, action *ledger.Action) {
	command.Flags().StringVar(&action.By.Note, "note", "", "say why, in `TEXT` that is kept in the history beside your name")
}

func accountFlag(command *cobra.Command, account *string) {
	command.Flags().StringVar(account, "account", "", "the `NAME` of the order's account, where its number does not tell")
}

// chosenAccount reads an --account that narrows a list. It may be empty.
func chosenAccount(cfg *config.Config, typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if name == "" {
		return "", nil
	}
	return name, checkAccount(cfg, name)
}

// checkAccount requires that --account names one whose orders despatch confirms.
func checkAccount(cfg *config.Config, name string) error {
	var names []string
	for _, a := range cfg.Confirmed() {
		names = append(names, a.Name)
	}
	if !slices.Contains(names, name) {
		return usagef("despatch confirms the orders of no account named %s; use one of %s", plain.Quote(name), strings.Join(names, ", "))
	}
	return nil
}

// periodFlags pick orders by the day of their deadline.
type periodFlags struct{ from, to, month string }

func (p *periodFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&p.from, "from", "", "only the orders due on or after this `DATE`")
	command.Flags().StringVar(&p.to, "to", "", "only the orders due on or before this `DATE`")
	command.Flags().StringVar(&p.month, "month", "", "only the orders due in this month, as `YYYY-MM`")
}

func (p *periodFlags) period() (report.Period, error) {
	if p.month != "" && p.from+p.to != "" {
		return report.Period{}, usagef("give either --month, or --from and --to")
	}
	period, err := report.ParsePeriod(p.from, p.to, p.month)
	if err != nil {
		return period, usageError{err}
	}
	return period, nil
}
