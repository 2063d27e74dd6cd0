package web

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A retry takes two pages. The first offers new values. The second, whose address has the key, shows what will be sent and asks.

// A retryForm is what both pages carry.
type retryForm struct {
	targets
	order.Amendment
	// Message is the id of an unreadable message whose parcel is entered by hand, under Number and Account.
	// Only is set if it holds no other, so that it is dismissed.
	Message, Number, Account string
	Only                     bool
}

func (s *site) readRetryForm(form url.Values) (f retryForm, err error) {
	field := func(name string) string { return strings.TrimSpace(plain.Text(form.Get(name))) }
	f.Amendment = order.Amendment{Carrier: field("carrier"), Service: field("service"), TrackingNumber: field("tracking"), WholeOrder: form.Has("whole")}
	if !f.IsZero() { // The choice of a parcel says only which one the new values are for.
		f.Replaces = field("replaces")
	}
	if f.Message = field("message"); f.Message != "" {
		f.Number, f.Account, f.Only = field("number"), field("account"), form.Has("only") || !form.Has("number")
		return f, nil
	}
	f.targets, err = s.targetsOf(form, "order", func(p ledger.Problem) string {
		if p.OrderNumber == "" {
			return ""
		}
		return order.ID(p.Account, p.OrderNumber)
	})
	return f, err
}

func (f retryForm) ask() job.Retry {
	ask := job.Retry{Amendment: f.Amendment, Lenient: true}
	if f.Message != "" {
		if ask.Orders, ask.Account = []string{f.Number}, f.Account; f.Only {
			ask.Message = f.Message
		}
	}
	for _, id := range f.IDs { // An id with no account is Amazon's, which a typed number need not be.
		account, number := order.SplitID(id)
		ask.Orders = append(ask.Orders, account+":"+number)
	}
	return ask
}

// Fields gives the form back, with the orders by name, so that none joins them later.
func (f retryForm) Fields() url.Values {
	fields := url.Values{"order": f.IDs}
	for name, value := range map[string]string{"carrier": f.Carrier, "service": f.Service, "tracking": f.TrackingNumber, "replaces": f.Replaces,
		"message": f.Message, "number": f.Number, "account": f.Account} {
		if value != "" {
			fields.Set(name, value)
		}
	}
	for name, set := range map[string]bool{"whole": f.WholeOrder, "only": f.Only} {
		if set {
			fields.Set(name, "1")
		}
	}
	return fields
}

// ChangeAddress leads back to the first page.
func (f retryForm) ChangeAddress() string {
	fields := f.Fields()
	if f.Cause != "" {
		fields.Del("order")
		fields.Set("cause", f.Cause)
	}
	return "retry?" + fields.Encode()
}

type retryValuesPage struct {
	question
	Form   retryForm
	Orders []orderToRetry
	// Kept is nil unless a message is entered by hand.
	Kept               *keptMessage
	Carriers, Accounts []string
	Mistake            string
}

// One is nil unless the page is about one known order.
func (p retryValuesPage) One() *orderToRetry {
	if len(p.Orders) != 1 {
		return nil
	}
	return &p.Orders[0]
}

type orderToRetry struct {
	OrderNumber, Account string
	// Problem is the detail of its open problem, if it has one.
	Problem  string
	Parcels  []parcelToRetry
	HasItems bool
	// AwaitsRest is set if only part of it is known to have left. A carrier and a number then add a parcel, and change none.
	AwaitsRest bool
}

type parcelToRetry struct {
	job.ShownParcel
	State order.State
}

type retryQuestionPage struct {
	question
	Form retryForm
	sending
}

// CarrierIsRenamed reports whether the carrier that was typed is shown under another name, as Evri is under Hermes.
func (p retryQuestionPage) CarrierIsRenamed() bool {
	return len(p.Parcels) > 0 && !slices.ContainsFunc(p.Parcels, func(shown job.ShownParcel) bool {
		return strings.Contains(strings.ToLower(shown.CarrierText()), strings.ToLower(p.Form.Carrier))
	})
}

// sending is what a proposal would send.
type sending struct {
	Parcels  []job.ShownParcel
	Notes    []string
	Unmended []job.Problem
	// Unchanged counts the orders for which there is nothing to send.
	Unchanged int
}

func (s *site) sendingOf(p job.Proposal) sending {
	shown := sending{Parcels: job.ShowParcels(p.Parcels, s.Config.Calendar.Zone()), Notes: p.Notes, Unmended: p.Unmended}
	for _, r := range p.Requests {
		if r.Verb == ledger.RetryOrder && len(r.Details.Shown) == 0 {
			shown.Unchanged++
		}
	}
	return shown
}

func (s *site) askRetry(w http.ResponseWriter, r *http.Request, v visitor) error {
	f, err := s.readRetryForm(r.Form)
	switch {
	case err != nil:
		return err
	case s.Config.Shadow:
		return job.ErrShadow
	case f.Message == "" && len(f.IDs) == 0:
		return s.nothingToDo(w, v, causeHasGone)
	case r.Form.Get("key") == "":
		return s.showRetryValues(w, r, v, f, nil)
	}
	p, err := s.Actions.Job.ProposeRetry(r.Context(), f.ask())
	return s.showRetryQuestion(w, r, v, f, p, err)
}

func (s *site) doRetry(w http.ResponseWriter, r *http.Request, v visitor) error {
	f, err := s.readRetryForm(r.Form)
	if err != nil {
		return err
	}
	p, mistake := s.Actions.Job.ProposeRetry(context.WithoutCancel(r.Context()), f.ask())
	if mistake == nil && p.Digest() == r.Form.Get("digest") && len(p.Requests) > 0 {
		return s.record(w, r, actionBy(v, ledger.RetryAction, ""), p.Requests...)
	}
	// The first tap of two may be what has changed the orders.
	if answered, err := s.answerIfDone(w, r, v); answered || err != nil {
		return err
	}
	return s.showRetryQuestion(w, r, v, f, p, mistake)
}

func (s *site) showRetryQuestion(w http.ResponseWriter, r *http.Request, v visitor, f retryForm, p job.Proposal, err error) error {
	if _, mistaken := errors.AsType[*job.MistakeError](err); mistaken {
		return s.showRetryValues(w, r, v, f, err)
	} else if err != nil {
		return err
	}
	title := "Confirm " + plain.Count(len(p.Parcels), "parcel") + "?"
	if len(p.Parcels) == 0 {
		title = "There is nothing to send"
	}
	page := retryQuestionPage{s.question(title, r, v, p.Digest()), f, s.sendingOf(p)}
	s.render(w, page.status(), "act_retry_question.html", page)
	return nil
}

func (s *site) showRetryValues(w http.ResponseWriter, r *http.Request, v visitor, f retryForm, mistake error) (err error) {
	page := retryValuesPage{question: s.question("Retry "+plain.Count(len(f.IDs), "order"), r, v, ""), Form: f, Carriers: s.carrierNames()}
	page.Key = ledger.NewActionID()
	if f.Message != "" {
		page.Title, page.Accounts = "Enter a parcel by hand", s.accountNames()
		page.Kept, err = s.readKept(f.Message)
	} else {
		page.Orders, err = s.ordersToRetry(f.IDs)
	}
	if err != nil {
		return err
	}
	if len(f.IDs) == 1 {
		page.Title = "Retry this order"
	}
	code := http.StatusOK
	if mistake != nil {
		code, page.Mistake = http.StatusUnprocessableEntity, mistakeText(mistake)
	}
	s.render(w, code, "act_retry_values.html", page)
	return nil
}

// mistakeText has the page's words for the mistakes whose usual text names a flag.
func mistakeText(err error) string {
	switch {
	case errors.Is(err, order.ErrNoParcel):
		return "Nothing says that this order left. If it did, give its carrier and its tracking number."
	case errors.Is(err, order.ErrSeveralParcels):
		return "This order went in several parcels. Choose the one to change."
	}
	return sentence(strings.Replace(err.Error(), "say which with --account", "choose its account", 1))
}

func (s *site) ordersToRetry(ids []string) (all []orderToRetry, err error) {
	open, err := s.Ledger.OpenProblems()
	if err != nil {
		return nil, err
	}
	details := make(map[string]string, len(open))
	for _, p := range open {
		details[p.ID] = p.Detail
	}
	for i, id := range ids {
		ids[i] = plain.Clip(plain.Text(id), longestQuery)
	}
	err = s.Ledger.View(time.Now(), ids, func(o *order.Order) {
		shown := orderToRetry{OrderNumber: o.Number, Account: o.Account, Problem: details[o.ID()]}
		for _, p := range o.Parcels {
			if p.ProvesDespatch() {
				shown.Parcels = append(shown.Parcels, parcelToRetry{job.ShowParcel(order.Record{Parcel: p.Parcel, Account: o.Account}, s.Config.Calendar.Zone()), p.State})
				shown.HasItems = shown.HasItems || len(p.Items) > 0 && p.State == order.Refused
			}
		}
		shown.AwaitsRest = o.Trouble == order.NotDespatched && len(shown.Parcels) > 0
		all = append(all, shown)
	})
	return all, err
}

// carrierNames lists those that the configuration names, and then the built-in ones.
func (s *site) carrierNames() (names []string) {
	for _, a := range s.Config.Confirmed() {
		names = slices.AppendSeq(names, maps.Keys(a.Carriers))
	}
	names = slices.AppendSeq(names, maps.Keys(s.Config.Carriers))
	slices.Sort(names)
	names = slices.Compact(names)
	return append(names, slices.DeleteFunc(feed.BuiltInCarriers(), func(name string) bool { return slices.Contains(names, name) })...)
}
