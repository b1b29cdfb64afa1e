package table

// DefaultLimits refuses only what is far more likely a mistake than a task.
func DefaultLimits() Limits { return Limits{Features: 100_000, Classes: 1000, Bytes: 2 << 30} }
