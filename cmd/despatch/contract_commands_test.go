package main

import (
	"fmt"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/despatchfeed/despatch/test/contract"
)

func TestContractVerbsAliasesAndFlagsOnlyGrow(t *testing.T) {
	t.Setenv("DESPATCH_CONFIG", "") // It would be the default of --config.
	root := (&app{}).root()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	contract.CheckLines(t, "commands.txt", commandLineFacts(root, root.Name()))
}

// commandLineFacts lists all that can be typed after path. An alias is listed as a verb, since a script cannot tell them apart.
func commandLineFacts(command *cobra.Command, path string) []string {
	facts := []string{path}
	addFlag := func(f *pflag.Flag) {
		facts = append(facts, fmt.Sprintf("%s --%s type=%s default=%q", path, f.Name, f.Value.Type(), f.DefValue))
		if f.Shorthand != "" {
			facts = append(facts, fmt.Sprintf("%s --%s shorthand=-%s", path, f.Name, f.Shorthand))
		}
	}
	command.InitDefaultHelpFlag()
	command.LocalFlags().VisitAll(addFlag)
	command.InheritedFlags().VisitAll(addFlag)
	for _, verb := range command.Commands() {
		for _, name := range append([]string{verb.Name()}, verb.Aliases...) {
			facts = append(facts, commandLineFacts(verb, path+" "+name)...)
		}
	}
	return facts
}
