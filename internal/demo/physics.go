package demo

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

// An event is a pair of electrons. Those whose invariant mass, in MeV, is near the J/ψ's are candidates.
const (
	eventsPerRun = 500
	jpsiMass     = 3097
	massWindow   = 100
)

func isCandidate(mass int) bool { return jpsiMass-massWindow <= mass && mass <= jpsiMass+massWindow }

// simulate makes a run's raw file from its number, and the list of candidates
// that is hidden in it. It goes from each mass to the momenta by way of angles,
// and Reconstruct comes back through four-vectors, so each checks the other.
func simulate(run int) (raw, candidates []byte) {
	random := rand.New(rand.NewPCG(uint64(run), 0))
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	for event := range eventsPerRun {
		mass := 1000 + random.IntN(4000)
		if random.IntN(10) == 0 {
			mass = jpsiMass + int(30*random.NormFloat64())
		}
		pt1, eta1, eta2, phi1 := between(1000, 3000), between(-1, 1), between(-1, 1), between(0, 2*math.Pi)
		phi2 := phi1 + between(math.Pi/2, 3*math.Pi/2)
		pt2 := float64(mass*mass) / (2 * pt1 * (math.Cosh(eta1-eta2) - math.Cos(phi1-phi2)))
		raw = fmt.Appendln(raw, momentum(pt1, eta1, phi1), momentum(pt2, eta2, phi2))
		if isCandidate(mass) {
			candidates = fmt.Appendln(candidates, event, mass)
		}
	}
	return raw, candidates
}

func momentum(pt, eta, phi float64) string {
	return fmt.Sprintf("%.3f %.3f %.3f", pt*math.Cos(phi), pt*math.Sin(phi), pt*math.Sinh(eta))
}

// Reconstruct is the program that the demo's jobs run. It lists the number and
// mass of each candidate in a raw file, and says in the log how many there are.
func Reconstruct(input, output string, log io.Writer) error {
	raw, err := os.Open(input)
	if err != nil {
		return err
	}
	defer raw.Close()
	var candidates []byte
	lines, event := bufio.NewScanner(raw), 0
	for ; lines.Scan(); event++ {
		mass, err := invariantMass(strings.Fields(lines.Text()))
		if err != nil {
			return fmt.Errorf("%s:%d: %w", input, event+1, err)
		}
		if isCandidate(mass) {
			candidates = fmt.Appendln(candidates, event, mass)
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	fmt.Fprint(log, logLine(event, candidates))
	return os.WriteFile(output, candidates, 0o666)
}

func invariantMass(fields []string) (mass int, err error) {
	var p [6]float64
	if len(fields) != len(p) {
		return 0, fmt.Errorf("an event is %d numbers, not %d", len(p), len(fields))
	}
	for i, field := range fields {
		if p[i], err = strconv.ParseFloat(field, 64); err != nil {
			return 0, err
		}
	}
	length := func(x, y, z float64) float64 { return math.Sqrt(x*x + y*y + z*z) }
	energy := length(p[0], p[1], p[2]) + length(p[3], p[4], p[5])
	total := length(p[0]+p[3], p[1]+p[4], p[2]+p[5])
	return int(math.Round(math.Sqrt(energy*energy - total*total))), nil
}

func logLine(events int, candidates []byte) string {
	return fmt.Sprintf("found %d candidates in %d events\n", count(candidates), events)
}

func count(lines []byte) int { return bytes.Count(lines, []byte("\n")) }
