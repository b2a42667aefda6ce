package main

import (
	"bytes"
	"fmt"
)

var bars = map[string]struct{ label, colour string }{
	"planner":  {"planner", "#0b6fb8"},
	"onepass":  {"one pass (reference)", "#a9cfea"},
	"fifo":     {"fifo", "#c9c9c9"},
	"crs":      {"CRS's rule", "#e08a2c"},
	"carousel": {"carousel", "#7d7d7d"},
}

// chart draws a group of bars for each workload, as SVG.
func chart(rows [][]result, window int) []byte {
	const width, left, top, bar, gap, longest = 720, 110, 76, 14, 18, 550
	var most float64
	for _, row := range rows {
		for _, r := range row {
			most = max(most, r.Hours)
		}
	}
	var b bytes.Buffer
	rect := func(x, y int, w float64, h int, colour string) {
		fmt.Fprintf(&b, `<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", x, y, w, h, colour)
	}
	text := func(x, y, size int, s string) {
		fmt.Fprintf(&b, `<text x="%d" y="%d" font-size="%d" fill="#222">%s</text>`+"\n", x, y, size, s)
	}
	height := top + len(rows)*(len(rules)*bar+gap)
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="DejaVu Sans, sans-serif">`+"\n", width, height)
	rect(0, 0, width, height, "#fff")
	text(16, 26, 15, fmt.Sprintf("Hours to finish a campaign in the model, with a window of %d files", window))
	x := left
	for _, rule := range rules {
		rect(x, 44, 12, 12, bars[rule].colour)
		text(x+17, 54, 12, bars[rule].label)
		x += 44 + 6*len(bars[rule].label)
	}
	y := top
	for _, row := range rows {
		text(16, y+len(row)*bar/2+4, 13, row[0].Workload)
		for _, r := range row {
			length := r.Hours / most * longest
			rect(left, y, length, bar-2, bars[r.Rule].colour)
			text(left+int(length)+6, y+10, 11, fmt.Sprintf("%.1f", r.Hours))
			y += bar
		}
		y += gap
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}
