package amazon

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/unicode/norm"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

var (
	parcelColumns   = []string{"order-id", "order-item-id", "quantity", "ship-date", "carrier-code", "carrier-name", "tracking-number", "ship-method", "transparency_code"}
	shipFromColumns = []string{"ship_from_address_name", "ship_from_address_line1", "ship_from_address_line2", "ship_from_address_line3",
		"ship_from_address_city", "ship_from_address_county", "ship_from_address_state_or_region", "ship_from_address_postalcode",
		"ship_from_address_countrycode", "ship_from_supply_source_id"}

	// Unicode does not take these apart into a letter and an accent. A double quote could be read as the start of a quoted cell.
	plainerSigns = strings.NewReplacer("Ł", "L", "ł", "l", "ı", "i", "Đ", "D", "đ", "d", "Œ", "OE", "œ", "oe", "–", "-", "—", "-",
		"‘", "'", "’", "'", "“", "'", "”", "'", `"`, "'")
)

// A FlatFile is a shipping confirmation file, which a person uploads in Seller Central. It is tab-separated, and has no way to escape a sign.
type FlatFile struct {
	// Charset names the encoding of Bytes. It is the one that Amazon has long used for the marketplace's flat files.
	Charset    string
	encoder    *encoding.Encoder
	zone       *time.Location
	carriers   market.CarrierCodes
	warehouses feed.Warehouses
	columns    []string
	text       bytes.Buffer
}

// NewFlatFile starts the file of one marketplace, with its headings. The carriers and shipFrom are as in [Options].
func NewFlatFile(m Marketplace, carriers market.CarrierCodes, shipFrom map[string]feed.ShipFrom) (f *FlatFile, err error) {
	f = &FlatFile{Charset: "ISO-8859-1", encoder: charmap.ISO8859_1.NewEncoder(), carriers: carriers, columns: parcelColumns}
	if m.Country == "JP" {
		f.Charset, f.encoder = "Shift_JIS", japanese.ShiftJIS.NewEncoder()
	}
	if len(shipFrom) > 0 {
		f.columns = slices.Concat(parcelColumns, shipFromColumns)
	}
	if f.zone, err = time.LoadLocation(m.Zone); err == nil {
		f.warehouses, err = feed.NewWarehouses(shipFrom)
	}
	f.text.WriteString(strings.Join(f.columns, "\t") + "\r\n")
	return f, err
}

// UploadPage is where Seller Central takes the file.
func (m Marketplace) UploadPage() string { return m.SellerCentral() + "/order-reports-and-feeds/feeds" }

// Bytes is the file so far.
func (f *FlatFile) Bytes() []byte { return f.text.Bytes() }

// Add writes a row for each of a parcel's items, or one for the whole order. If it cannot write all of them truthfully, it writes none and says why.
func (f *FlatFile) Add(p feed.Parcel) error {
	if !feed.IsOrderNumber(p.OrderNumber) || p.Shipping.Code == "" || p.DespatchedAt.IsZero() {
		return errors.New("it lacks an Amazon order number, a carrier or a date")
	}
	items, codes := p.Items, p.CodesByItem()
	if len(items) == 0 {
		items, codes = []feed.Item{{}}, [][]string{nil}
	}
	var rows strings.Builder
	for i, item := range items {
		quantity := ""
		switch {
		case len(p.Items) == 0:
		case item.ID == "" || item.Quantity < 1:
			return errors.New("one of its items lacks Amazon's id or a quantity")
		case len(codes[i]) > 1:
			return errors.New("one of its items has several Transparency codes, and despatch writes only one in a row")
		default:
			quantity = strconv.Itoa(item.Quantity)
		}
		for column, cell := range f.cells(p, item.ID, quantity, strings.Join(codes[i], ""))[:len(f.columns)] {
			encoded, err := f.encode(cell)
			if err != nil {
				return fmt.Errorf("its %s, %s, %w", f.columns[column], plain.Quote(cell), err)
			}
			if column > 0 {
				rows.WriteByte('\t')
			}
			rows.WriteString(encoded)
		}
		rows.WriteString("\r\n")
	}
	if f.text.Len()+rows.Len() > feed.FullDocumentBytes {
		return errors.New("the file is full, at 10 MB; make another once Amazon shows these as shipped")
	}
	f.text.WriteString(rows.String())
	return nil
}

// cells has numbers and codes exactly as they are. Only names are respelt.
func (f *FlatFile) cells(p feed.Parcel, itemID, quantity, transparencyCode string) []string {
	shipping, from := shippingOf(p, f.carriers), f.warehouses.ShipFrom(p.Warehouse)
	cells := []string{p.OrderNumber, itemID, quantity, p.DespatchedAt.In(f.zone).Format(time.DateOnly),
		shipping.Code, f.respell(shipping.Name), p.TrackingNumber, f.respell(shipping.Method), transparencyCode}
	a := from.Address
	for _, part := range []string{a.Name, a.Line1, a.Line2, a.Line3, a.City, a.County, a.Region, a.Postcode, a.Country} {
		cells = append(cells, f.respell(part))
	}
	if a != (feed.Address{}) { // It goes without the supply source, as in a feed.
		return append(cells, "")
	}
	return append(cells, from.SupplySourceID)
}

// respell puts a name on one line, and drops the accents that the file's encoding lacks.
func (f *FlatFile) respell(name string) string {
	var spelt strings.Builder
	for _, r := range norm.NFC.String(plainerSigns.Replace(strings.TrimSpace(plain.Text(name)))) {
		if _, err := f.encoder.String(string(r)); err == nil {
			spelt.WriteRune(r)
			continue
		}
		for _, part := range norm.NFKD.String(string(r)) {
			if !unicode.In(part, unicode.Mn, unicode.Cf) {
				spelt.WriteRune(part)
			}
		}
	}
	return spelt.String()
}

// encode refuses what a spreadsheet would run, since the usual apostrophe in front of it would reach Amazon too.
func (f *FlatFile) encode(cell string) (string, error) {
	encoded, err := f.encoder.String(cell)
	switch {
	case err != nil || plain.Text(cell) != cell || strings.Contains(cell, `"`):
		return "", errors.New("has a character that the file cannot hold")
	case plain.Cell(cell) != cell:
		return "", errors.New("would be a formula in a spreadsheet")
	case strings.EqualFold(cell, "NULL"):
		return "", errors.New("would tell Amazon to erase that field")
	}
	return encoded, nil
}
