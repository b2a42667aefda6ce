package tool

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestAFailureQuotesOnlyTheLastWords(t *testing.T) {
	script := `read -r word; echo "$word $MOOD"; seq 100000 >&2; echo the end >&2; exit 3`
	output, err := Command{Args: []string{"sh", "-c", script}, Input: "very\n", Env: map[string]string{"MOOD": "bad"}}.Run(t.Context())
	if output != "very bad\n" || err == nil {
		t.Fatalf("got %q, %v", output, err)
	}
	if text := err.Error(); !strings.HasPrefix(text, "sh: exit status 3: ") || !strings.HasSuffix(text, `the end"`) || len(text) > 2*maxQuote {
		t.Errorf("the error is %s", text)
	}
}

func TestOnlyMovingDataIsProgress(t *testing.T) {
	moved := errors.New("moved")
	for script, c := range map[string]struct {
		patience time.Duration
		want     error
	}{
		"(head -c 1000000 /dev/zero >/dev/null; sleep 600) & wait": {time.Minute, moved},
		"echo connecting; sleep 600":                               {4 * lookEvery, context.DeadlineExceeded},
	} {
		ctx, stop := context.WithTimeout(t.Context(), c.patience)
		ctx, cancel := context.WithCancelCause(ctx)
		_, err := Command{Args: []string{"sh", "-c", script}, Progressed: func(context.Context) { cancel(moved) }}.Run(ctx)
		stop()
		if !errors.Is(err, c.want) {
			t.Errorf("%s: %v, want %v", script, err, c.want)
		}
	}
}
