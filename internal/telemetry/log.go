package telemetry

import (
	"fmt"
	"os"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"
)

// NewLogger returns a logger that writes to out. The format is "json",
// "console", or "auto" for console on a terminal and JSON elsewhere.
func NewLogger(out *os.File, level, format string) (*zap.Logger, error) {
	threshold, err := zapcore.ParseLevel(level)
	if err != nil {
		return nil, fmt.Errorf("--log-level is %q; use debug, info, warn or error", level)
	}
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime = zapcore.ISO8601TimeEncoder
	config.EncodeDuration = zapcore.StringDurationEncoder
	var encoder zapcore.Encoder
	switch {
	case format == "console", format == "auto" && term.IsTerminal(int(out.Fd())):
		encoder = zapcore.NewConsoleEncoder(config)
	case format == "json", format == "auto":
		encoder = zapcore.NewJSONEncoder(config)
	default:
		return nil, fmt.Errorf("--log-format is %q; use auto, json or console", format)
	}
	// A fault that hits every call must not flood the log.
	core := zapcore.NewSamplerWithOptions(zapcore.NewCore(encoder, zapcore.Lock(out), threshold), time.Second, 100, 1000)
	return zap.New(core), nil
}
