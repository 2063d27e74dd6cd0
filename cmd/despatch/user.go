package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/signin"
)

type userReport struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Result is added, changed or removed.
	Result string `json:"result"`
}

type usersReport struct {
	Users []string `json:"users"`
	// Allowed may sign in through the provider.
	Allowed []string `json:"allowed"`
	Faults  []string `json:"faults"`
}

type signOutReport struct {
	Name  string `json:"name"`
	Ended int    `json:"ended"`
}

func (a *app) userCommand() *cobra.Command {
	group := &cobra.Command{Use: "user", Short: "Add, remove and list the people who may act on the page", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	var file string
	for _, command := range []*cobra.Command{a.userAddCommand(&file), a.userRemoveCommand(&file), a.userListCommand(&file)} {
		command.Flags().StringVar(&file, "file", "", "use this users `FILE`, and read no configuration")
		group.AddCommand(command)
	}
	group.AddCommand(a.userSignOutCommand())
	return group
}

// signInSettings reads no secret, so that users can be added before any exists.
func (a *app) signInSettings(file string) (config.SignIn, error) {
	if file != "" {
		return config.SignIn{UsersFile: file}, nil
	}
	cfg, err := a.loadConfig()
	if err != nil {
		return config.SignIn{}, err
	}
	return cfg.SignIn, nil
}

func (a *app) usersFile(file string) (string, error) {
	settings, err := a.signInSettings(file)
	switch {
	case err != nil || settings.UsersFile != "":
		return settings.UsersFile, err
	case settings.HasPasswords():
		return "", usagef("the users are in %s, which despatch cannot change; edit a file with --file, and put its lines in that variable", config.UsersVariable)
	}
	return "", usagef("no users file is configured; add `sign_in: {users_file: users.htpasswd}` to the configuration, or name a file with --file")
}

func (a *app) userAddCommand(file *string) *cobra.Command {
	return &cobra.Command{
		Use:   "add NAME",
		Short: "Add a user, or change their password",
		Long: `Add a user to sign_in.users_file, or change their password, which signs them out everywhere.
The password is asked for on a terminal, and otherwise read from standard input. serve needs no restart.`,
		Example: `  despatch user add sam
  despatch user add night-shift < password.txt`,
		Args: needs(1, 1, "the user's name, and nothing else: the password is asked for, or read from standard input"),
		RunE: func(command *cobra.Command, args []string) error {
			if err := signin.CheckName(args[0]); err != nil {
				return usageError{err}
			}
			path, err := a.usersFile(*file)
			if err != nil {
				return err
			}
			password, err := a.readNewPassword(command.Context(), args[0])
			if err != nil {
				return err
			}
			user, err := signin.NewUser(args[0], password)
			if err != nil {
				return usageError{err}
			}
			existed, err := signin.SaveUser(path, user)
			if err != nil {
				return err
			}
			result, said := "added", "Added %s to %s.\n"
			if existed {
				result, said = "changed", "Changed the password of %s in %s, which ends their sessions.\n"
			}
			show(a, userReport{user.Name, path, result}, func(w io.Writer, r userReport) { fmt.Fprintf(w, said, r.Name, r.File) })
			return nil
		},
	}
}

func (a *app) userRemoveCommand(file *string) *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Remove a user, and so end their sessions",
		Example: "  despatch user remove sam",
		Args:    needs(1, 1, "the user's name"),
		RunE: func(_ *cobra.Command, args []string) error {
			path, err := a.usersFile(*file)
			if err != nil {
				return err
			}
			existed, err := signin.RemoveUser(path, args[0])
			if err != nil {
				return err
			}
			if !existed {
				return usagef("%s has no user named %s; see despatch user list", path, plain.Quote(args[0]))
			}
			show(a, userReport{args[0], path, "removed"}, func(w io.Writer, r userReport) {
				fmt.Fprintf(w, "Removed %s from %s, which ends their sessions.\n", plain.Text(r.Name), r.File)
			})
			return nil
		},
	}
}

func (a *app) userListCommand(file *string) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the users, and any line that cannot be used",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := a.signInSettings(*file)
			if err != nil {
				return err
			}
			text, err := settings.Users()
			if err != nil {
				return err
			}
			users := signin.ParseUsers(text)
			r := usersReport{Users: []string{}, Allowed: append([]string{}, settings.OIDC.Allowed...), Faults: append([]string{}, users.Faults...)}
			for _, user := range users.All {
				r.Users = append(r.Users, user.Name)
			}
			show(a, r, printUsers)
			return nil
		},
	}
}

func printUsers(w io.Writer, r usersReport) {
	if len(r.Users)+len(r.Allowed) == 0 {
		fmt.Fprintln(w, "There are no named users. Try: despatch user add NAME")
	}
	list := func(heading string, entries []string) {
		if len(entries) > 0 {
			fmt.Fprintln(w, heading)
		}
		for _, entry := range entries {
			fmt.Fprintln(w, " ", plain.Text(entry))
		}
	}
	list("With a password:", r.Users)
	list("Through the provider:", r.Allowed)
	list("Lines that are passed over:", r.Faults)
}

func (a *app) userSignOutCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "sign-out NAME",
		Short:   "End all of one person's sessions, as after a lost phone",
		Example: "  despatch user sign-out sam@example.com",
		Args:    needs(1, 1, "the name that the page shows for the person"),
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] == "" {
				return usageError{errors.New("the name is empty")}
			}
			_, l, err := a.openLedger()
			if err != nil {
				return err
			}
			defer l.Close()
			ended, err := l.EndSignInsOf(time.Now(), args[0])
			if err != nil {
				return err
			}
			show(a, signOutReport{args[0], ended}, func(w io.Writer, r signOutReport) {
				fmt.Fprintf(w, "Ended %s of %s.\n", plain.Count(r.Ended, "session"), plain.Text(r.Name))
			})
			return nil
		},
	}
}
