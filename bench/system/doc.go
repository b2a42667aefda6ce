// Package system holds the benchmarks of a whole installation: the built
// programs on MariaDB, HTCondor and tapesim.
package system
