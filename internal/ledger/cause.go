package ledger

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/order"
)

// Cause is the reason that the problem shares with others, without what is particular to one order or message.
// A refusal's names the carrier as the warehouse wrote it. For a kind that has only one reason, it is the title.
func (p Problem) Cause() string { return cmp.Or(p.reason(), p.Title()) }

// CauseID is the same for all problems of one account, kind and reason. It is short, and safe in a URL.
func (p Problem) CauseID() string {
	return ProblemID(string(p.Kind), p.Account+"\n"+p.reason())
}

var (
	feedName = regexp.MustCompile(`\bfeed \S*\d\S*: `)
	// remainder is the list of an order's unshipped items, which a refusal of the parcel's items gives.
	remainder  = regexp.MustCompile(`(what remains) \(.*\)(; map)`)
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// withDigit is a word that holds a digit, such as a tracking number, a date or a request's id.
	withDigit = regexp.MustCompile(`(?:[\pL\d]+[-_./:+])*\pL*\d[\pL\d]*(?:[-_./:+][\pL\d]+)*`)
	// smallNumber is short enough to be an error's code or a limit, which are part of the reason.
	smallNumber = regexp.MustCompile(`^\d{1,5}$`)
)

// reason is empty for a kind whose problems all have one cause.
func (p Problem) reason() string {
	switch p.Kind {
	case ParcelRefused:
		reason, carrier := order.SplitRefusal(p.Detail)
		if _, number := order.SplitID(p.ID); number != "" {
			reason = replaceWord(reason, number)
		}
		reason = remainder.ReplaceAllString(feedName.ReplaceAllString(reason, ""), "$1$2")
		return order.DescribeRefusal(withoutNumbers(reason), carrier)
	case UnreadableMessage:
		return withoutNumbers(quotedText.ReplaceAllString(p.Detail, `"…"`))
	default:
		return ""
	}
}

// replaceWord leaves the word alone where it is part of a longer one, as order 40 is of status 400.
func replaceWord(text, word string) string {
	if !strings.Contains(text, word) {
		return text
	}
	return regexp.MustCompile(`(^|[^\pL\d])`+regexp.QuoteMeta(strings.ToValidUTF8(word, ""))+`($|[^\pL\d])`).ReplaceAllString(text, "${1}…${2}")
}

func withoutNumbers(text string) string {
	return withDigit.ReplaceAllStringFunc(text, func(word string) string {
		if smallNumber.MatchString(word) {
			return word
		}
		return "…"
	})
}

// GroupByCause gathers the problems of each cause, in the order of [GroupProblems] and then of each cause's first problem.
func GroupByCause(all []Problem) (groups [][]Problem) {
	place := map[string]int{}
	for _, p := range slices.Concat(GroupProblems(all)...) {
		id := p.CauseID()
		if _, known := place[id]; !known {
			place[id], groups = len(groups), append(groups, nil)
		}
		groups[place[id]] = append(groups[place[id]], p)
	}
	return groups
}

// OpenProblemsOfCause lists the open problems that have a [Problem.CauseID], oldest first.
func (l *Ledger) OpenProblemsOfCause(id string) ([]Problem, error) {
	kind, _, _ := strings.Cut(id, "-")
	if !slices.Contains(ProblemKinds, ProblemKind(kind)) {
		return nil, nil
	}
	open, err := problems.list(l, `WHERE closed_at = 0 AND kind = $1 ORDER BY opened_at, id`, kind)
	return slices.DeleteFunc(open, func(p Problem) bool { return p.CauseID() != id }), err
}
