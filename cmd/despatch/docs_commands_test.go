package main

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/despatchfeed/despatch/internal/doctor"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/sandbox/demo"
)

// A reference is docs/commands.md. Its third-level headings name commands, and a table row that begins with a flag declares it.
type reference struct {
	// opening is the text before the first group of commands.
	opening string
	// sections holds each command's text, after the introduction to its group.
	sections map[string]string
}

func readReference(t *testing.T) reference {
	r := reference{sections: map[string]string{}}
	for group := range strings.SplitSeq(readManual(t, "commands.md"), "\n## ") {
		parts := strings.Split(group, "\n### ")
		if len(parts) == 1 {
			r.opening += group
		}
		for _, section := range parts[1:] {
			heading, _, _ := strings.Cut(section, "\n")
			for _, name := range matches("`(.*?)`", heading) {
				r.sections[name[0]] = parts[0] + section
			}
		}
	}
	return r
}

func declaredFlags(text string) (flags []string) {
	for _, cell := range matches("(?m)^\\| (`-.*?) \\|", text) {
		for _, flag := range matches("`(-[\\w-]+)", cell[0]) {
			flags = append(flags, flag[0])
		}
	}
	return slices.Sorted(slices.Values(flags))
}

func flagNames(set *pflag.FlagSet) (flags []string) {
	set.VisitAll(func(f *pflag.Flag) {
		if flags = append(flags, "--"+f.Name); f.Shorthand != "" {
			flags = append(flags, "-"+f.Shorthand)
		}
	})
	return slices.Sorted(slices.Values(flags))
}

// commandsByPath leaves out those that only group others, such as user.
func commandsByPath(parent *cobra.Command) map[string]*cobra.Command {
	all := map[string]*cobra.Command{}
	for _, command := range parent.Commands() {
		maps.Copy(all, commandsByPath(command))
		if !command.HasSubCommands() || command.HasAvailableLocalFlags() {
			all[strings.TrimPrefix(command.CommandPath(), "despatch ")] = command
		}
	}
	return all
}

func TestTheReferenceHasEveryCommandAndFlagAndNoOthers(t *testing.T) {
	page, root := readReference(t), (&app{}).root()
	commands := commandsByPath(root)
	commands["help"], commands["completion"] = &cobra.Command{}, &cobra.Command{} // Cobra adds these.
	if got, want := slices.Sorted(maps.Keys(page.sections)), slices.Sorted(maps.Keys(commands)); !slices.Equal(got, want) {
		t.Errorf("the page has the commands %q, and the code has %q", got, want)
	}
	for path, command := range commands {
		if got, want := declaredFlags(page.sections[path]), flagNames(command.LocalFlags()); !slices.Equal(got, want) {
			t.Errorf("%s: the page has the flags %q, and the code has %q", path, got, want)
		}
		for _, alias := range command.Aliases {
			expectPhrases(t, page.sections[path], "`"+alias+"`")
		}
	}
	root.InitDefaultHelpFlag()
	if got, want := declaredFlags(page.opening), flagNames(root.LocalFlags()); !slices.Equal(got, want) {
		t.Errorf("the page has the common flags %q, and the code has %q", got, want)
	}
	for _, code := range []exitCode{0, exitUnfinished, exitUsage, exitNeedsPerson, exitLocked} {
		expectPhrases(t, page.opening, fmt.Sprintf("\n| %d | ", int(code)))
	}
}

// jsonFields lists the names in a type's JSON, at every depth.
func jsonFields(t reflect.Type) (names []string) {
	for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, t.Kind()) {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() {
			continue
		}
		if names = append(names, jsonFields(field.Type)...); !field.Anonymous {
			names = append(names, name)
		}
	}
	return names
}

// orders and preview write their JSON piece by piece, and so have no type to compare.
func TestTheReferenceNamesEveryJSONField(t *testing.T) {
	page := readReference(t)
	sameAs := map[string][]string{"reconcile": {"run"}, "order": {"status"}, "demo": {"run", "reconcile"}}
	for path, result := range map[string]reflect.Type{
		"run": reflect.TypeFor[runReport](), "reconcile": reflect.TypeFor[job.ReconcileResult](), "sync": reflect.TypeFor[job.SyncResult](),
		"status": reflect.TypeFor[report.Status](), "order": reflect.TypeFor[report.Found](), "report": reflect.TypeFor[reportResult](),
		"retry": reflect.TypeFor[job.RetryReport](), "dismiss": reflect.TypeFor[job.DismissReport](), "upload-file": reflect.TypeFor[uploadResult](),
		"health": reflect.TypeFor[healthReport](), "init": reflect.TypeFor[initReport](), "doctor": reflect.TypeFor[doctor.Report](),
		"user add": reflect.TypeFor[userReport](), "user list": reflect.TypeFor[usersReport](), "user sign-out": reflect.TypeFor[signOutReport](),
		"ledger copy": reflect.TypeFor[copyReport](), "version": reflect.TypeFor[versionReport](), "demo": reflect.TypeFor[demoReport](),
		"sandbox": reflect.TypeFor[demo.Setup](), "sandbox send": reflect.TypeFor[demo.Sent](), "sandbox stage": reflect.TypeFor[demo.Staged](),
	} {
		text := page.opening + page.sections[path]
		for _, other := range sameAs[path] {
			text += page.sections[other]
		}
		code := strings.Join(regexp.MustCompile("`[^`\n]+`").FindAllString(text, -1), " ")
		named := regexp.MustCompile(`\w+`).FindAllString(code, -1)
		for _, field := range jsonFields(result) {
			if !slices.Contains(named, field) {
				t.Errorf("%s: the page lacks the field %q", path, field)
			}
		}
	}
}
