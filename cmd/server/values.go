package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// The flag types here refuse a value that would switch a guard off.

const shortestWait = time.Millisecond

type size struct{ bytes *int64 }

func (size) Type() string { return "size" }
func (s size) String() string {
	return strings.NewReplacer(".0", "", " ", "").Replace(humanize.IBytes(uint64(*s.bytes)))
}

func (s size) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	// humanize drops commas, which would read 1,5GiB as 15GiB.
	if err != nil || bytes < 1<<10 || bytes > 1<<50 || strings.Contains(text, ",") {
		return errors.New("give a size of at least 1KiB, such as 64MiB or 1.5GiB")
	}
	*s.bytes = int64(bytes)
	return nil
}

type count struct{ n *int }

func (count) Type() string { return "count" }

// String is empty for a flag that is off by default.
func (c count) String() string {
	if *c.n == 0 {
		return ""
	}
	return strconv.Itoa(*c.n)
}

func (c count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > math.MaxInt32 {
		return fmt.Errorf("give a whole number from 1 to %d", math.MaxInt32)
	}
	*c.n = n
	return nil
}

type duration struct {
	length *time.Duration
	least  time.Duration
}

func (duration) Type() string     { return "duration" }
func (d duration) String() string { return d.length.String() }

func (d duration) Set(text string) error {
	length, err := time.ParseDuration(text)
	if err != nil || length < d.least {
		return fmt.Errorf("give a duration of at least %v, such as 30s, 5m or 24h", d.least)
	}
	*d.length = length
	return nil
}

// secret refuses to be empty, as --token "$UNSET" would be.
type secret struct{ text *string }

func (secret) Type() string   { return "string" }
func (secret) String() string { return "" }

func (s secret) Set(text string) error {
	if text == "" {
		return errors.New("it is empty; leave the flag out to run without this token")
	}
	*s.text = text
	return nil
}
