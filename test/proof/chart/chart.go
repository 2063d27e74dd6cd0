// Package chart draws the simulated October for the README.
package chart

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

const (
	chartWidth, chartHeight = 880, 300
	panelTop, panelHeight   = 70.0, 190.0
	panelWidth              = 360.0
	beforeColour            = "#c2410c"
	afterColour             = "#0f766e"
)

// A panel plots the days of the month against a scale that ends at top.
type panel struct {
	*bytes.Buffer
	left, top float64
	days      int
}

func (p panel) x(day int) float64 { return p.left + panelWidth*(float64(day)+0.5)/float64(p.days) }

func (p panel) y(value float64) float64 { return panelTop + panelHeight*(1-value/p.top) }

func (p panel) text(x, y float64, attributes, text string) {
	fmt.Fprintf(p, `<text x="%.0f" y="%.0f" %s>%s</text>`+"\n", x, y, attributes, text)
}

func (p panel) rule(value float64, attributes string) {
	fmt.Fprintf(p, `<path d="M%.0f %.1fh%.0f" %s/>`+"\n", p.left, p.y(value), panelWidth, attributes)
}

func (p panel) axes(title, unit string, step float64) {
	p.text(p.left, panelTop-14, `font-weight="600" font-size="14"`, title)
	for value := 0.0; value <= p.top; value += step {
		p.rule(value, `stroke="#e5e7eb"`)
		p.text(p.left-6, p.y(value)+4, `text-anchor="end"`, fmt.Sprint(value)+unit)
	}
	for day := 0; day < p.days; day += 10 {
		p.text(p.x(day), p.y(0)+20, `text-anchor="middle"`, fmt.Sprint(day+1, " Oct"))
	}
}

func (p panel) line(colour string, value func(day int) float64) {
	fmt.Fprintf(p, `<polyline fill="none" stroke="%s" stroke-width="2.5" points="`, colour)
	for day := range p.days {
		fmt.Fprintf(p, "%.1f,%.1f ", p.x(day), p.y(value(day)))
	}
	p.WriteString(`"/>` + "\n")
}

// A Month has a value for each day.
type Month struct {
	LeftBehind []float64
	// Rate is the late despatch rate over ten days, in per cent.
	Rate []float64
}

// SVG draws the month of the short-poll loop beside despatch's.
func SVG(before, after Month) []byte {
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#1f2937">
<title>A simulated October: the short-poll loop beside despatch</title>
<rect width="100%%" height="100%%" fill="#fff"/>
`, chartWidth, chartHeight)

	most := slices.Max(before.LeftBehind)
	behind := panel{&svg, 50, 25 * math.Ceil(most/25), len(before.Rate)}
	behind.axes("Parcels left on the queue at midnight", "", 25)
	for day, n := range before.LeftBehind {
		fmt.Fprintf(&svg, `<path d="M%.1f %.1fV%.1f" stroke="%s" stroke-width="8"/>`+"\n", behind.x(day), behind.y(0), behind.y(n), beforeColour)
	}
	behind.line(afterColour, func(day int) float64 { return after.LeftBehind[day] })

	rate := panel{&svg, 490, 6, len(before.Rate)}
	for day := range before.Rate {
		rate.top = max(rate.top, 2*math.Ceil(before.Rate[day]/2))
	}
	rate.axes("Late despatch rate over 10 days", "%", 2)
	rate.rule(4, `stroke="#1f2937" stroke-dasharray="5 4"`)
	rate.text(rate.left+panelWidth, rate.y(4)+14, `text-anchor="end"`, "Amazon's limit")
	rate.line(beforeColour, func(day int) float64 { return before.Rate[day] })
	rate.line(afterColour, func(day int) float64 { return after.Rate[day] })

	rate.text(50, 24, `font-size="14" font-weight="600" fill="`+beforeColour+`"`, "■ the short-poll loop")
	rate.text(230, 24, `font-size="14" font-weight="600" fill="`+afterColour+`"`, "■ despatch")
	rate.text(850, 24, `text-anchor="end" fill="#6b7280"`, "Simulated: about 1,000 parcels a day")
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
