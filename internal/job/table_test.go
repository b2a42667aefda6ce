package job

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestTableActsAsAMap(t *testing.T) {
	var table Table[int]
	want, random := map[ID]*int{}, rand.New(rand.NewPCG(1, 1))
	for step := range 5000 {
		id := ID(random.IntN(200) << (20 * random.IntN(2)))
		if table.Get(id) != want[id] || table.Len() != len(want) {
			t.Fatalf("at step %d, it differs in %d or in its length", step, id)
		}
		if delete(want, id); random.IntN(2) == 0 {
			table.Delete(id)
		} else {
			want[id] = new(step)
			table.Put(id, want[id])
		}
	}
	if !maps.Equal(maps.Collect(table.All), want) {
		t.Error("it lists other values than it was given")
	}
	for id := range want {
		table.Delete(id)
	}
	if len(table.pages) > 0 {
		t.Errorf("an empty table keeps %d pages", len(table.pages))
	}
}
