package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// checked is a flag whose text is parsed and checked as it is read, so that a
// mistake, such as an explicit zero, is never taken for "left out".
type checked[T any] struct {
	parse func(text string) (T, error)
	store func(T)
}

func (c checked[T]) String() string { return "" }
func (c checked[T]) Type() string   { return "value" }

func (c checked[T]) Set(text string) error {
	value, err := c.parse(strings.TrimSpace(text))
	if err == nil {
		c.store(value)
	}
	return err
}

// into is a flag that sets a field.
func into[T any](field *T, parse func(string) (T, error)) checked[T] {
	return checked[T]{parse, func(value T) { *field = value }}
}

// optional is a flag that sets a field which is nil until then.
func optional[T any](field **T, parse func(string) (T, error)) checked[T] {
	return checked[T]{parse, func(value T) { *field = &value }}
}

// listed is a flag that takes values separated by commas, and may be repeated.
func listed[T any](field *[]T, parse func(string) (T, error)) checked[[]T] {
	parseAll := func(text string) (values []T, err error) {
		for item := range strings.SplitSeq(text, ",") {
			value, err := parse(strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		return values, nil
	}
	return checked[[]T]{parseAll, func(values []T) { *field = append(*field, values...) }}
}

func finite(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, errors.New("want a number")
	}
	return value, nil
}

func positive(text string) (float64, error) {
	value, err := finite(text)
	if err != nil || value <= 0 {
		return 0, errors.New("want a number above 0")
	}
	return value, nil
}

func share(text string) (float64, error) {
	value, err := finite(text)
	if err != nil || value < 0 || value > 1 {
		return 0, errors.New("want a number from 0 to 1")
	}
	return value, nil
}

func atLeast[T int | int32 | int64](least T) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := strconv.ParseInt(text, 10, 64)
		if err != nil || int64(T(value)) != value || T(value) < least {
			return 0, fmt.Errorf("want a whole number, %d or more", least)
		}
		return T(value), nil
	}
}

func duration(text string) (time.Duration, error) {
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 {
		return 0, errors.New("want a time above 0, such as 90s or 2h")
	}
	return value, nil
}

// nonEmpty refuses what an unset shell variable leaves behind.
func nonEmpty(text string) (string, error) {
	if text == "" {
		return "", errors.New("want a value")
	}
	return text, nil
}

// enumWord turns the value TUNE_METRIC_BALANCED_ACCURACY of the enum
// TuneMetric into "balanced-accuracy".
func enumWord(enum, value string) string {
	words := strings.Split(strings.ToLower(value), "_")
	for prefix := strings.ToLower(enum); len(words) > 1 && strings.HasPrefix(prefix, words[0]); words = words[1:] {
		prefix = prefix[len(words[0]):]
	}
	return strings.Join(words, "-")
}

// protoEnum is a generated enum type.
type protoEnum interface {
	~int32
	protoreflect.Enum
}

// word is an enum value as the client's flags and output spell it.
func word[E protoEnum](value E) string {
	return numberWord(value.Descriptor(), value.Number())
}

func numberWord(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) string {
	value := enum.Values().ByNumber(number)
	if value == nil {
		return strconv.Itoa(int(number))
	}
	return enumWord(string(enum.Name()), string(value.Name()))
}

// enumFlag adds a flag that takes the words of an enum, and completes them.
func enumFlag[E protoEnum](cmd *cobra.Command, field *E, name, usage string) {
	choices := map[string]E{}
	values := (*field).Descriptor().Values()
	for i := 1; i < values.Len(); i++ {
		value := E(values.Get(i).Number())
		choices[word(value)] = value
	}
	words := slices.Sorted(maps.Keys(choices))
	parse := func(text string) (E, error) {
		value, ok := choices[strings.ToLower(text)]
		if !ok {
			return 0, fmt.Errorf("want one of %s", strings.Join(words, ", "))
		}
		return value, nil
	}
	cmd.Flags().Var(into(field, parse), name, usage)
	completeFlag(cmd, name, words...)
}

func completeFlag(cmd *cobra.Command, name string, words ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}
