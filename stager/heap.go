package stager

// heap is a priority queue whose items know their positions, so that any can be
// removed. Its first item is the best. Unlike container/heap it is typed, and
// never compares the item that is being removed, whose key may be gone.
type heap[T heapItem[T]] []T

type heapItem[T comparable] interface {
	comparable
	before(T) bool
	position() *int32
}

func (h *heap[T]) push(item T) {
	*h = append(*h, item)
	h.settle(item, len(*h)-1)
}

func (h *heap[T]) has(item T) bool {
	i := int(*item.position())
	return i < len(*h) && (*h)[i] == item
}

// remove takes an item out, if it is there.
func (h *heap[T]) remove(item T) {
	if !h.has(item) {
		return
	}
	var none T
	end := len(*h) - 1
	last := (*h)[end]
	(*h)[end] = none
	*h = (*h)[:end]
	if last != item {
		h.settle(last, int(*item.position()))
	}
}

// settle puts an item in the hole at i, moving the hole up or down to where the item belongs.
func (h *heap[T]) settle(item T, i int) {
	items := *h
	for i > 0 && item.before(items[(i-1)/2]) {
		h.set(i, items[(i-1)/2])
		i = (i - 1) / 2
	}
	for child := 2*i + 1; child < len(items); child = 2*i + 1 {
		if child+1 < len(items) && items[child+1].before(items[child]) {
			child++
		}
		if !items[child].before(item) {
			break
		}
		h.set(i, items[child])
		i = child
	}
	h.set(i, item)
}

func (h *heap[T]) set(i int, item T) {
	(*h)[i] = item
	*item.position() = int32(i)
}
