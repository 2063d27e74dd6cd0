// Package outbound holds the words that the warehouse's readers and their callers share.
package outbound

import "github.com/despatchfeed/despatch/feed"

// Records is what a warehouse says has left.
type Records struct {
	// Parcels are in the order of their first rows, with their carriers resolved.
	Parcels []feed.Parcel
	Bad     []BadRow
}

// A BadRow is a warehouse row that cannot be read. It never confirms anything.
type BadRow struct {
	// Source is the file or the query, with no password in it.
	Source string
	// Line is the file's physical line, or the row of a sheet or a query, from 1.
	Line int
	// OrderNumber is empty unless the row has a well-formed one.
	OrderNumber string
	Reason      string
}
