// Package storage holds the benchmark of transfers, which make bench-storage runs.
package storage
