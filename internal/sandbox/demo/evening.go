package demo

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/internal/signin"
)

const (
	eveningParcels = 300
	runTime        = 21*time.Hour + 30*time.Minute

	unreadableBody = "LABEL PRINTER 2: OUT OF PAPER"
	refusal        = "The tracking number is not valid for this carrier"
	voidLabel      = "15500000000019"
	// Amazon refuses one parcel under this carrier, and takes it under any other.
	wrongCarrier, wrongCarriersLabel = "DPD", "15500000000027"

	// User is the name under which a visitor may act on the page.
	User = "demo"
)

// A Script is what is wrong with the evening, by order number.
type Script struct {
	Parcels int `json:"parcels"`
	// Accounts counts the parcels of each.
	Accounts map[string]int `json:"accounts"`
	Messages int            `json:"messages"`
	// Duplicate is an order at eBay, and Lost one at Mirakl. The rest are at Amazon.
	Duplicate string `json:"duplicate"`
	Refused   string `json:"refused"`
	Lost      string `json:"lost"`
	// Relabelled's first label is void, and only some of Part has left.
	Relabelled string `json:"relabelled"`
	Part       string `json:"part"`
}

// An Evening is a shop at 21:30, with the day's messages on its queue. It opens no socket.
type Evening struct {
	Script Script
	Config *config.Config

	world
	packer   *packer
	parcels  []parcel
	messages map[string]parcel // by body

	mu     sync.Mutex
	alerts []string
	early  int // messages deleted too soon
}

// NewEvening keeps its files in dir. It takes a real shop's settings out of this process's environment.
func NewEvening(dir string) (*Evening, error) {
	if err := unsetOwnVariables(); err != nil {
		return nil, err
	}
	e := &Evening{packer: newPacker(), messages: map[string]parcel{}}
	e.world = newWorld(false, e.recordAlert)
	now := time.Now()
	if err := e.load(dir, zoneAtRunTime(now)); err != nil {
		return nil, err
	}

	day := e.Config.Calendar.Day(now)
	e.parcels = e.packer.pack(eveningParcels, usualMix, day.Add(17*time.Hour+40*time.Minute), day.Add(21*time.Hour))
	e.parcels[130].Carrier, e.parcels[130].TrackingNumber = wrongCarrier, wrongCarriersLabel
	duplicate, refused, lost := e.parcels[42], e.parcels[130], e.parcels[225]
	relabelled, part := e.parcels[80], &e.parcels[170]
	part.Items = []feed.Item{{SKU: "MUG-1", Quantity: 2}}
	e.sendVoidLabel(relabelled)
	counts := map[string]int{}
	for _, p := range e.parcels {
		order := orderOf(p, e.Config.Calendar.CutOff(now).Add(-time.Second))
		if len(p.Items) > 0 { // The teapot leaves tomorrow, which is in time.
			order.Items = []ordersim.Item{{SKU: "MUG-1", Quantity: 2}, {SKU: "TEAPOT", Quantity: 1}}
			order.Deadline = order.Deadline.AddDate(0, 0, 1)
		}
		e.markets[p.account].Place(order)
		counts[p.account]++
		if p.OrderNumber != lost.OrderNumber {
			e.messages[messageOf(p)] = p
			e.queue.Send(messageOf(p))
		}
	}
	e.queue.Send(messageOf(duplicate))
	e.queue.Send(unreadableBody)
	e.amazon.SetQuirks(refused.OrderNumber, ordersim.Quirks{Refuse: refusal, RefuseOnlyCarrier: wrongCarrier})
	e.cloud.OnDelete(e.countEarlyDelete)
	e.Script = Script{len(e.parcels), counts, e.queue.Counts().Total(), duplicate.OrderNumber, refused.OrderNumber, lost.OrderNumber, relabelled.OrderNumber, part.OrderNumber}
	return e, writeExport(filepath.Join(dir, exportFile), e.parcels)
}

// unsetOwnVariables is needed because a variable alone can turn on an alert channel or a password.
func unsetOwnVariables() error {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "DESPATCH_") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// sendVoidLabel sends the messages of a label that was printed for a parcel and then voided.
func (e *Evening) sendVoidLabel(p parcel) {
	p.Carrier, p.TrackingNumber, p.DespatchedAt = "DPD", voidLabel, p.DespatchedAt.Add(-10*time.Minute)
	e.queue.Send(messageOf(p))
	e.queue.Send(fmt.Sprintf(`{"order_number": %q, "tracking_number": %q, "voided": true}`, p.OrderNumber, voidLabel))
}

// zoneAtRunTime is a time zone in which it is now 21:30, so that neither midnight nor a scheduled slot can interrupt.
func zoneAtRunTime(now time.Time) *time.Location {
	offset := runTime - now.Truncate(time.Minute).Sub(now.Truncate(24*time.Hour))
	if offset > 12*time.Hour {
		offset -= 24 * time.Hour
	}
	return time.FixedZone("demo time", int(offset.Seconds()))
}

func (e *Evening) load(dir string, zone *time.Location) error {
	text, err := e.configure(dir, awssim.Endpoint, "http://127.0.0.1")
	if err != nil {
		return err
	}
	// Earlier days have no orders at the simulated marketplaces.
	c, err := config.Parse([]byte(text+"reconcile: {lookback_days: 0}\n"), dir)
	if err != nil {
		return err
	}
	c.Warehouse[0].Location = zone
	c.Warehouse[0].Days = []string{shortWeekday(time.Now().In(zone))}
	e.Config = c
	return c.RebuildCalendar(zone)
}

func shortWeekday(t time.Time) string {
	return [...]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}[t.Weekday()]
}

// AWS reaches the simulated queue, whatever the environment says.
func (e *Evening) AWS() aws.Config { return e.cloud.Config() }

// Web reaches the simulated marketplaces and the webhook.
func (e *Evening) Web() *http.Client { return sandbox.Client(e.web) }

// GuardPage makes up a password for the status page if Config.Listen needs one, and otherwise returns "".
func (e *Evening) GuardPage() (password string, err error) {
	if _, missing := e.Config.ListenPassword(); missing == nil {
		return "", nil
	}
	password, e.Config.ListenPasswordFile = rand.Text(), filepath.Join(filepath.Dir(e.Config.Ledger), "listen-password")
	return password, os.WriteFile(e.Config.ListenPasswordFile, []byte(password), 0o600)
}

// AddUser lets [User] sign in, and returns the password that it has made up. Call it after [Evening.GuardPage].
func (e *Evening) AddUser() (password string, err error) {
	password = strings.ToLower(rand.Text()[:16]) // It may have to be typed on a phone.
	user, err := signin.NewUser(User, password)
	if err != nil {
		return "", err
	}
	e.Config.SignIn.UsersFile = filepath.Join(filepath.Dir(e.Config.Ledger), "users.htpasswd")
	_, err = signin.SaveUser(e.Config.SignIn.UsersFile, user)
	return password, err
}

// Alerts returns what the webhook has been sent, as a person would read it.
func (e *Evening) Alerts() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.alerts)
}

func (e *Evening) recordAlert(text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.alerts = append(e.alerts, text)
}
