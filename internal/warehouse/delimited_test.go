package warehouse

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestEveryWayOfSavingTextGivesTheSameParcels(t *testing.T) {
	plain := lines(headings, row1, row2)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		return must(unicode.UTF16(order, mark).NewEncoder().String(with(",", "\t", "\n", "\r\n")))
	}
	cases := map[string]fileCase{}
	for name, contents := range map[string]string{
		"commas":                plain,
		"semicolons":            with(",", ";"),
		"tabs":                  with(",", "\t"),
		"pipes":                 with(",", "|"),
		"sep line":              "sep=^\r\n" + with(",", "^"),
		"spaces after commas":   with(",", ", "),
		"all quoted":            `"` + strings.TrimSuffix(with(",", `","`, "\n", "\"\n\""), `"`),
		"trailing separators":   lines(headings, row1+",", row2+","),
		"byte order mark":       "\uFEFF" + plain,
		"UTF-16 LE":             utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":             utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 without a mark": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"Windows-1252":          with("0101,", "0101\xa0,", "203-", "203\x96"),
		"full-width":            with("DPD", "ＤＰＤ", "0502", "０５０２"),
		"CR LF":                 with("\n", "\r\n"),
		"CR":                    with("\n", "\r"),
		"CR CR LF":              with("\n", "\r\r\n"),
		"no final line end":     strings.TrimSpace(plain),
		"DOS end mark":          plain + "\x1a",
		"titles":                lines("Despatches, by carrier", "Printed 03/12/2025", "") + plain,
		"repeated headings":     lines(headings, row1, "Page 1 of 2", "\uFEFF"+headings, row2),
		"joined exports":        lines(headings, row1, "Tracking,Order,Despatch date,Carrier", "0099000000000502,"+order2+",03/12/2025 17:30,Evri"),
		"empty rows":            lines(headings, "", row1, ",,,", " ", row2, "---,---,-------,---"),
		"totals":                plain + lines("Total,,2,", "2 rows"),
		"totals with no label":  plain + lines(",,2,"),
		"other headings":        with(headings, " AMAZON_ORDER_ID ,courier,Consignment No.,Date Shipped (dd/mm/yyyy)"),
		"a repeated row":        lines(headings, row1, row1, row2),
		"quoted line breaks":    lines(headings+",Note", row1+",\"ring,\r\n\"\"twice\"\"\"", row2+`,"Best" mug`),
		"remarks left off":      lines(headings+",Note", row1, row2+",fragile"),
	} {
		cases[name] = fileCase{contents, gives(parcel1, parcel2)}
	}
	checkFiles(t, cases)
}

func TestADamagedRowIsNamedByItsPhysicalLineAndCostsNoOther(t *testing.T) {
	ruined := order3 + ",DPD,1.55E+13,03/12/2025 16:00"
	checkFiles(t, map[string]fileCase{
		"after titles, blanks and a long cell": {lines("sep=,", "Title", "", headings+",Note", row1+",\"a\nb\nc\"", "", ruined+",", row2+","),
			gives(parcel1, parcel2).andBad("9: ruined")},
		"with CR line ends": {strings.ReplaceAll(lines(headings, "", ruined, row1), "\n", "\r"), gives(parcel1).andBad("3: ruined")},
		"a stray quote":     {lines(headings, order3+`,"DPD,1,03/12/2025`, row1, row2), gives(parcel1, parcel2).andBad("2: quote")},
		"two stray quotes": {lines(headings+",Note", order3+`,DPD,1,03/12/2025,"big`, row1+",", row2+`,12"`),
			gives(parcel1, parcel2).andBad("2: quote")},
		"too many cells":  {lines(headings, row1, order3+",DPD,1,55E+13,03/12/2025"), gives(parcel1).andBad("3: 5 cells under 4")},
		"too few cells":   {lines(headings, order3+",DPD,155099", row1), gives(parcel1).andBad("2: cut short")},
		"a short order":   {lines(headings, "203-000000-0000003,DPD,15509900000103,03/12/2025"), gives().andBad("2: 3, 7 and 7")},
		"no order number": {lines(headings, ",DPD,15509900000103,03/12/2025"), gives().andBad("2: no order number")},
		"an item left to the row above": {lines(headings+",SKU", row1+",MUG", ",,,,LID"),
			gives(parcel1 + " MUG*0").andBad("3: do not merge")},
	})
}

func TestAFileThatIsNoExportIsRefusedWithItsCause(t *testing.T) {
	checkFiles(t, map[string]fileCase{
		"empty":          {"", gives().andError("is empty")},
		"headings alone": {lines(headings), gives()},
		"no headings":    {lines(row1, row2), gives().andError("no heading row")},
		"no carrier":     {lines("Order,Tracking,Date"), gives().andError(`columns: {carrier: HEADING}. The headings found are "Order", "Tracking", "Date"`)},
		"a web page":     {"<html><body>Sign in</body></html>", gives().andError("HTML")},
		"a PDF":          {"%PDF-1.7", gives().andError("PDF")},
		"an old .xls":    {"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", gives().andError(".xls")},
	})
	gives().andError(`columns.carrier names the heading "Van"`).fromFile(t, lines(headings, row1), "columns: {carrier: Van}")
}
