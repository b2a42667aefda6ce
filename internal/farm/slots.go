package farm

// Slots counts a farm's cores.
type Slots struct {
	Total int
	Free  int // that nobody's job has
}
