package crsprod

import (
	"cmp"
	"strconv"

	"crs/internal/cli"
	"crs/internal/job"
)

func limitText(limit int) string {
	if limit == 0 {
		return "none"
	}
	return strconv.Itoa(limit)
}

func byState(counts job.Counts) string { return cmp.Or(counts.Text(), "no rows") }

func rows(n int) string { return cli.Counted(n, "row") }
