package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEveryPartRunsOnce(t *testing.T) {
	runs := make([]int, 1000)
	err := For(t.Context(), 4, len(runs), func(_, part int) error {
		runs[part]++
		return nil
	})
	if err != nil || slices.Min(runs) != 1 || slices.Max(runs) != 1 {
		t.Errorf("got %v and runs %v", err, runs)
	}
}

func TestTheEarliestFailureIsReturned(t *testing.T) {
	laterFailed := make(chan struct{})
	err := For(t.Context(), 2, 2, func(_, part int) error {
		if part == 0 {
			<-laterFailed
		} else {
			close(laterFailed)
		}
		return fmt.Errorf("part %d", part)
	})
	if err == nil || err.Error() != "part 0" {
		t.Errorf("got %v", err)
	}
}

func TestAPanicBecomesAnError(t *testing.T) {
	err := For(t.Context(), 4, 100, func(_, _ int) error { panic("broken") })
	if err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsTheLoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	parts := 0
	err := For(ctx, 1, 100, func(_, _ int) error {
		parts++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || parts != 1 {
		t.Errorf("got %v after %d parts", err, parts)
	}
}
