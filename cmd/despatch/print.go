package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// listed is how many lines of one kind are printed for a person. --json has them all.
const listed = 20

// show prints a command's result: as JSON, or through forPerson.
func show[T any](a *app, result T, forPerson func(io.Writer, T)) {
	a.console.progress("")
	a.printed = true
	if !a.json {
		forPerson(a.stdout, result)
		return
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		fmt.Fprintln(a.stderr, "despatch: could not print the result:", err)
	}
}

func (a *app) printError(err error) {
	a.console.progress("")
	lines := strings.Split(err.Error(), "\n")
	for i := range lines {
		lines[i] = plain.Text(lines[i])
	}
	type failure struct {
		Error string `json:"error"`
	}
	f := failure{strings.Join(lines, "\n")}
	fmt.Fprintln(a.stderr, "despatch:", f.Error)
	if !a.printed {
		show(a, f, func(io.Writer, failure) {})
	}
}

// printTable prints rows in aligned columns, indented.
func printTable(w io.Writer, rows [][]string) {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = plain.Text(row[i])
		}
		fmt.Fprintln(columns, "  "+strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = columns.Flush()
}

// printSome is printTable for a list that may be too long to read.
func printSome(w io.Writer, rows [][]string) { printFirst(w, rows[:min(len(rows), listed)], len(rows)) }

// printFirst prints the first rows of a list of so many.
func printFirst(w io.Writer, rows [][]string, all int) {
	printTable(w, rows)
	if all > len(rows) {
		fmt.Fprintf(w, "  and %d more; --json lists them all\n", all-len(rows))
	}
}

// printProblems groups problems by kind and account, each with what to type.
func printProblems(w io.Writer, problems []job.Problem) { printProblemGroups(w, problems, true) }

// printProblemGroups suggests a command only for problems that are recorded, since each command looks for them in the ledger.
func printProblemGroups(w io.Writer, problems []job.Problem, recorded bool) {
	all := make([]ledger.Problem, len(problems))
	for i, p := range problems {
		all[i] = ledger.Problem{ID: p.ID, Kind: p.Kind, Account: p.Account, OrderNumber: p.OrderNumber, Detail: p.Detail, Shadow: p.Shadow}
	}
	for _, group := range ledger.GroupProblems(all) {
		fmt.Fprintf(w, "%s (%s). %s\n", group[0].Title(), group[0].Kind, group[0].Advice())
		for _, p := range group[:min(len(group), listed)] {
			fmt.Fprintf(w, "  %s  %s\n", plain.Text(p.ID), plain.Text(p.Detail))
			if recorded {
				fmt.Fprintf(w, "    Try: %s\n", plain.Text(p.Remedy()))
			}
		}
		if len(group) > listed {
			fmt.Fprintf(w, "  and %d more; --json lists them all\n", len(group)-listed)
		}
		fmt.Fprintln(w)
	}
}

func printCauses(w io.Writer, heading string, causes []string) {
	if len(causes) > 0 {
		fmt.Fprintf(w, "%s\n  %s\n\n", heading, strings.Join(causes, "\n  "))
	}
}

// printSection prints nothing if there are no rows.
func printSection(w io.Writer, heading string, rows [][]string, commands ...string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintln(w, heading+":")
	printSome(w, rows)
	for _, command := range commands {
		fmt.Fprintln(w, "  Try:", command)
	}
	fmt.Fprintln(w)
}

func jobProblems(problems ...report.Problem) (all []job.Problem) {
	for _, p := range problems {
		all = append(all, job.Problem{ID: p.ID, Kind: p.Kind, Account: p.Account, OrderNumber: p.OrderNumber, Detail: p.Detail, Shadow: p.Shadow})
	}
	return all
}

// indented puts margin before each line of text.
func indented(text, margin string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.TrimRight(margin+strings.TrimSuffix(line, "\n"), " ") + "\n")
	}
	return out.String()
}

// foldText breaks text between words, for a line that has already reached the margin. Without room to, it does nothing.
func foldText(text, margin string, width int) string {
	const leastRoom = 30
	room := width - len(margin)
	if room < leastRoom || len(text) < room {
		return text
	}
	at := strings.LastIndex(text[:room], " ")
	if at <= 0 {
		if at = strings.Index(text[1:], " ") + 1; at == 0 {
			return text
		}
	}
	return text[:at] + "\n" + margin + foldText(text[at+1:], margin, width)
}
