package job

// Table maps ids to pointers. Ids come in runs, so it takes a quarter of the memory of a
// map, and the garbage collector finds neighbours together. The zero value is empty.
type Table[T any] struct {
	pages map[ID]*tablePage[T]
	n     int
}

const tablePageSize = 64

type tablePage[T any] [tablePageSize]*T

func locate(id ID) (page ID, index uint64) {
	return ID(uint64(id) / tablePageSize), uint64(id) % tablePageSize
}

// Get returns nil for an id that it lacks.
func (t *Table[T]) Get(id ID) *T {
	n, i := locate(id)
	if page := t.pages[n]; page != nil {
		return page[i]
	}
	return nil
}

// Put adds or replaces a value, which must not be nil.
func (t *Table[T]) Put(id ID, value *T) {
	n, i := locate(id)
	if t.pages == nil {
		t.pages = map[ID]*tablePage[T]{}
	}
	if t.pages[n] == nil {
		t.pages[n] = new(tablePage[T])
	}
	if t.pages[n][i] == nil {
		t.n++
	}
	t.pages[n][i] = value
}

// Delete ignores an id that it lacks.
func (t *Table[T]) Delete(id ID) {
	if t.Get(id) == nil {
		return
	}
	n, i := locate(id)
	t.n--
	if t.pages[n][i] = nil; *t.pages[n] == (tablePage[T]{}) {
		delete(t.pages, n)
	}
}

// Len counts the ids.
func (t *Table[T]) Len() int { return t.n }

// All yields each id with its value, in no fixed order.
func (t *Table[T]) All(yield func(ID, *T) bool) {
	for n, page := range t.pages {
		for i, value := range page {
			if value != nil && !yield(n*tablePageSize+ID(i), value) {
				return
			}
		}
	}
}
