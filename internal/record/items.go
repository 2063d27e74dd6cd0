package record

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// ErrNoneLeft means that an item is listed with a quantity of 0 or less.
var ErrNoneLeft = errors.New("nothing left: its quantity is 0 or less")

// Item reads the one item that an entry names. It is zero if there is none.
func (e *Entry) Item() (item Item, err error) {
	_, skuErr := e.texts(SKU)
	_, idErr := e.texts(ItemID)
	if item.SKU = e.Text(SKU); idErr == nil {
		item.ID, idErr = unformatted("item id", e.Text(ItemID))
	}
	// Either one is enough to find the order's line.
	if item == (Item{}) {
		return item, cmp.Or(idErr, skuErr)
	}
	values, err := e.texts(Quantity)
	count, differ := e.agreed(Quantity, values, func(text string) string {
		n, _ := parseQuantity(text)
		return strconv.Itoa(n)
	})
	if err = cmp.Or(err, differ); err != nil {
		return item, err
	}
	if count == "" {
		if other, found := e.says(unknownQuantity, hasText); found {
			err = fmt.Errorf("%s may be how many left; if it is, %s, and if not, %s", plain.Quote(other.Name), e.mappingAdvice(Quantity), e.ignoreAdvice(other))
		}
		return item, err
	}
	if item.Quantity, err = parseQuantity(count); err == nil && item.Quantity <= 0 {
		err = ErrNoneLeft
	}
	return item, err
}

func parseQuantity(text string) (int, error) {
	// 1,000 may be one or a thousand.
	if !strings.Contains(text, ",") || len(text)-strings.Index(text, ",") <= len(",00") {
		count, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if err == nil && count == math.Trunc(count) && math.Abs(count) <= 1e6 {
			return int(count), nil
		}
	}
	return 0, fmt.Errorf("the quantity %s is not a whole number; correct it", plain.Quote(text))
}
