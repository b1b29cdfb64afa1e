package main

import (
	"context"
	"strings"
	"testing"
)

func TestABadFlagIsRefusedByName(t *testing.T) {
	// Should a check be missed, no call goes out.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for args, want := range map[string]string{
		"letter":          "unexpected argument",
		"-model iris":     `-model "iris"`,
		"-callers 0":      "-callers",
		"-callers 100000": "-callers",
		"-rows 0":         "-rows",
		"-rows 1000000":   "-rows",
		"-duration -1s":   "-duration",
		"-duration 1h":    "-duration",
	} {
		if err := run(ctx, strings.Fields("-port 0 "+args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", args, err)
		}
	}
}
