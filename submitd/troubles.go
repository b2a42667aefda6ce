package submitd

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"crs/internal/control"
)

// troubles is what submitd is failing to do, for crsctl status. Each is logged
// when it begins, changes and ends, rather than on every try.
type troubles struct {
	log     logrus.FieldLogger
	mu      sync.Mutex
	current map[string]control.Trouble
}

func newTroubles(log logrus.FieldLogger) *troubles {
	return &troubles{log: log, current: map[string]control.Trouble{}}
}

// set records how the latest try to do something went.
func (t *troubles) set(what string, err error, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	trouble, known := t.current[what]
	switch {
	case err == nil && known:
		delete(t.current, what)
		t.log.Infof("can %s again", what)
	case err != nil && trouble.Error != err.Error():
		t.current[what] = control.Trouble{What: what, Error: err.Error(), Since: cmp.Or(trouble.Since, now)}
		t.log.WithError(err).Warnf("cannot %s, and will keep trying", what)
	}
}

func (t *troubles) health() control.Health {
	t.mu.Lock()
	defer t.mu.Unlock()
	return control.Health{Troubles: slices.SortedFunc(maps.Values(t.current), func(a, b control.Trouble) int {
		return cmp.Compare(a.What, b.What)
	})}
}

// find returns the trouble with one thing, if submitd is failing to do it.
func (t *troubles) find(what string) (control.Trouble, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	trouble, ok := t.current[what]
	return trouble, ok
}
