package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"
)

// A workbook is an .xlsx file whose parts have been checked for damage.
type workbook struct {
	*excelize.File
	// uncomputed holds the formulas with no stored result, by the name of their sheet and then by line.
	uncomputed map[string]map[int][]formula
}

var errNotWorkbook = errors.New("this is a zip archive but not an .xlsx workbook")

func openWorkbook(r io.Reader) (*workbook, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("the workbook is cut off or damaged (%w); export it again", err)
	}
	// archive/zip never unzips more than a part declares, so the declared sizes can be relied on.
	var size uint64
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, MaxFile+1); size > MaxFile {
			return nil, ErrTooLarge
		}
	}
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: MaxFile})
	if err != nil {
		if file != nil {
			_ = file.Close() // It may have temporary files already.
		}
		return nil, fmt.Errorf("%w, or it is damaged (%w); export it again as .xlsx or CSV", errNotWorkbook, err)
	}
	book := &workbook{File: file, uncomputed: map[string]map[int][]formula{}}
	if err := book.verify(archive); err != nil {
		return nil, errors.Join(fmt.Errorf("the workbook is damaged (%w); export it again", err), book.Close())
	}
	if len(book.GetSheetList()) == 0 {
		return nil, errors.Join(fmt.Errorf("%w; unzip it, or save it as .xlsx or CSV", errNotWorkbook), book.Close())
	}
	return book, nil
}

// verify reads every part, because excelize takes one that fails its checksum, or is not sound XML, for a shorter one.
// The same pass finds the formulas with no stored result.
func (b *workbook) verify(archive *zip.Reader) error {
	sheets, err := b.sheetsByPart()
	if err != nil {
		return err
	}
	for _, part := range archive.File {
		name := strings.ReplaceAll(part.Name, `\`, "/")
		formulas, err := scanPart(part, len(sheets[name]) > 0 || strings.EqualFold(path.Base(name), "sharedStrings.xml"))
		if err != nil {
			return err
		}
		for _, sheet := range sheets[name] {
			b.uncomputed[sheet] = formulas
		}
	}
	return nil
}

// scanPart reads a part to its end, where its checksum is compared.
func scanPart(part *zip.File, holdsCells bool) (map[int][]formula, error) {
	contents, err := part.Open()
	if err != nil {
		return nil, err
	}
	defer contents.Close()
	if holdsCells {
		return findUncomputed(newDecoder(contents))
	}
	_, err = io.Copy(io.Discard, contents)
	return nil, err
}

// sheetsByPart gives the names of the sheets under the part that holds them. excelize knows this but does not export it.
func (b *workbook) sheetsByPart() (map[string][]string, error) {
	sheets := map[string][]string{}
	top, err := b.relationships("")
	if err != nil {
		return nil, err
	}
	for _, document := range top {
		if !strings.HasSuffix(document.Type, "/officeDocument") {
			continue
		}
		parts, err := b.relationships(document.Target)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			for _, sheet := range b.WorkBook.Sheets.Sheet {
				if sheet.ID == part.ID {
					sheets[part.Target] = append(sheets[part.Target], sheet.Name)
				}
			}
		}
	}
	return sheets, nil
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// relationships lists what a part refers to, with each target as a name in the archive. The empty name is the archive itself.
func (b *workbook) relationships(part string) ([]relationship, error) {
	dir, name := path.Split(part)
	stored, _ := b.Pkg.Load(dir + "_rels/" + name + ".rels")
	data, _ := stored.([]byte)
	var list struct{ Relationship []relationship }
	if err := newDecoder(bytes.NewReader(data)).Decode(&list); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for i, r := range list.Relationship {
		target := strings.ReplaceAll(r.Target, `\`, "/")
		if !path.IsAbs(target) {
			target = dir + target
		}
		list.Relationship[i].Target = strings.TrimPrefix(path.Clean(target), "/")
	}
	return list.Relationship, nil
}

func newDecoder(r io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder
}
