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
		return item, cmp.Or(idErr, skuErr, e.checkAllLeft())
	}
	values, err := e.texts(Quantity)
	count, differ := e.agreed(Quantity, values, func(text string) string {
		n, _ := parseQuantity(text)
		return strconv.Itoa(n)
	})
	if err = cmp.Or(err, differ); err != nil {
		return item, err
	}
	if count != "" {
		if item.Quantity, err = parseQuantity(count); err == nil && item.Quantity <= 0 {
			err = ErrNoneLeft
		}
		if err != nil {
			return item, err
		}
	}
	if other, found := e.rivalQuantity(item.Quantity); found {
		err = fmt.Errorf("%s is %s, so it is not clear how many left; %s, or %s",
			plain.Quote(other.Name), plain.Quote(other.Text), e.mappingAdvice(Quantity), e.ignoreAdvice(other))
	}
	return item, err
}

// rivalQuantity finds a value by which fewer may have left than a quantity, which is 0 for all that remain.
func (e *Entry) rivalQuantity(quantity int) (Value, bool) {
	if other, found := e.says(unknownQuantity, hasText); found && quantity == 0 {
		return other, true
	}
	other, found := e.says(handledQuantity, func(v Value) bool {
		n, err := parseQuantity(v.Text)
		return quantity == 0 || err == nil && n < quantity
	})
	if !found {
		other, found = e.says(shortQuantity, func(v Value) bool {
			n, _ := parseQuantity(v.Text)
			return n > 0 && (quantity == 0 || n <= quantity)
		})
	}
	return other, found && !e.has(Quantity, isQuantityShipped)
}

// isQuantityShipped reports whether a quantity's name, or the configuration, says that it counts what left.
func isQuantityShipped(v Value) bool { return v.Mapped || hasTier(v.Name, Quantity, 0) }

// checkAllLeft refuses to let an entry that names no item stand for its whole order, if its own counts say that less left.
func (e *Entry) checkAllLeft() error {
	shipped, found := e.says(Quantity, isQuantityShipped)
	if !found {
		return nil
	}
	n, err := parseQuantity(shipped.Text)
	ordered, _ := parseQuantity(e.Text(orderedQuantity))
	switch {
	case err != nil:
	case n <= 0:
		return ErrNoneLeft
	case n < ordered:
		return fmt.Errorf("%s is %d of the %d ordered, but no item is named, so nothing says which part left; give its SKU, or %s",
			plain.Quote(shipped.Name), n, ordered, e.mappingAdvice(SKU))
	}
	return nil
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
