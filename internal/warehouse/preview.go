package warehouse

import (
	"context"
	"fmt"
	"hash/maphash"
	"path/filepath"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/record"
)

// A Viewer is shown how a file is understood while it is read, so that a long one need not be held in memory.
type Viewer interface {
	// Rows is called any number of times, with the parcels and the bad rows that are complete.
	Rows(intake.Rows)
	// PassedOver is told of a row that gives no parcel, with nothing wrong in it.
	PassedOver(line int, reason string)
	Warning(text string)
}

// A Heading is the one that was taken for a field.
type Heading struct{ Field, Heading string }

// Preview reads one local file by this source's settings, whatever days it holds. With an error it has still shown all that it could read.
func (s *Source) Preview(ctx context.Context, path string, books record.Books, viewer Viewer) ([]Heading, error) {
	f, err := openLocal(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer f.close()
	p := &preview{viewer: viewer, seed: maphash.MakeSeed()}
	e := &export{Source: s.with(books), tally: newTally(s.rules.SKUs), name: path, preview: p}
	if day, named := s.config.DayInName(filepath.Base(path), s.zone); named && (s.config.Daily() || s.config.File == "") {
		e.day = day
	} else if s.config.Daily() {
		e.day = time.Now().In(s.zone)
	}
	err = e.readFile(ctx, f.SectionReader)
	p.show(e.tally, everyOrder)
	if e.row.layout == nil {
		return nil, err
	}
	if p.withdrawn > 0 {
		p.warn("parcels left out because another row marks their label void or cancelled: %d", p.withdrawn)
	}
	if !e.row.has(record.DespatchedAt) && p.parcels > 0 {
		p.warn("every row is taken as despatched on the file's day, %s, because %v", e.day.Format(time.DateOnly), lacks(record.DespatchedAt))
	}
	if len(s.config.Keep) > 0 && p.parcels+p.withdrawn == 0 && len(e.orderHeadings) > 0 {
		held := "Amazon order numbers"
		if s.rules.Router.ReadsChannels() {
			held = "orders of the accounts"
		}
		p.warn("the file holds %s but gives no parcels; check keep against the rows that were passed over", held)
	}
	return e.headingsTaken(), err
}

// previewRows is how many rows a preview reads before it shows the orders that are complete.
const previewRows = 10_000

// A preview follows the reading of one file. Its methods do nothing on nil, which is any other reading.
type preview struct {
	viewer                   Viewer
	rows, parcels, withdrawn int
	// orders has, sorted, an entry for each row of the file: its order's digest, and below that the number of its batch of rows.
	orders []uint64
	seed   maphash.Seed
}

// batchBits is enough for a file of the greatest size with the shortest rows.
const batchBits = 16

func (p *preview) entry(order string, batch int) uint64 {
	return maphash.String(p.seed, order)<<batchBits | uint64(batch)
}

func (p *preview) beforeRow(e *export) {
	if p == nil {
		return
	}
	if batch := p.rows / previewRows; batch > 0 && p.rows%previewRows == 0 {
		if batch == 1 {
			p.indexOrders(e)
		}
		p.show(e.tally, func(order string) bool {
			i, _ := slices.BinarySearch(p.orders, p.entry(order, batch))
			return i == len(p.orders) || p.orders[i]>>batchBits != p.entry(order, 0)>>batchBits
		})
	}
	p.rows++
}

// indexOrders learns how far down the file each order's rows go, since a later one may add an item or void the label.
func (p *preview) indexOrders(e *export) {
	rows := 0
	e.lookAhead(func(r *row) {
		order := r.orderID()
		if entry := p.entry(order, rows/previewRows); order != "" && (len(p.orders) == 0 || p.orders[len(p.orders)-1] != entry) {
			p.orders = append(p.orders, entry)
		}
		rows++
	})
	slices.Sort(p.orders)
}

func (p *preview) show(t *tally, complete func(order string) bool) {
	rows, withdrawn := t.take(complete)
	p.parcels, p.withdrawn = p.parcels+len(rows.Records), p.withdrawn+withdrawn
	p.viewer.Rows(rows)
}

func (p *preview) passOver(line int, reason string) {
	if p != nil && reason != string(blank) {
		p.viewer.PassedOver(line, reason)
	}
}

func (p *preview) warn(format string, args ...any) {
	if p != nil {
		p.viewer.Warning(fmt.Sprintf(format, args...))
	}
}

func (e *export) headingsTaken() (headings []Heading) {
	for _, f := range e.row.fields {
		for _, column := range e.row.columns[f] {
			heading := e.row.headings[column]
			if f < record.Items && (f != record.Channel || e.rules.Router.ReadsChannels()) && (f != record.OrderNumber || len(e.orderHeadings) == 0 || slices.Contains(e.orderHeadings, heading)) {
				headings = append(headings, Heading{f.String(), heading})
			}
		}
	}
	return headings
}
