package job

import "math"

// Weight turns a queue's priority into its claim on the farm. A queue's share
// is its weight over the sum of all weights, which gives BNL's published table.
func Weight(priority float64) float64 { return math.Exp(0.14 * priority) }
