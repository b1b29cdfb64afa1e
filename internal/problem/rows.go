package problem

import (
	"regexp"
	"strconv"
)

var leadingRow = regexp.MustCompile(`^row (\d+)\b`)

// AfterRows renumbers an error that starts with "row N", for a batch that came
// after earlier rows of its stream. It returns any other error as it is.
func AfterRows(earlier int64, err error) error {
	if err == nil {
		return nil
	}
	match := leadingRow.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	row, _ := strconv.ParseInt(match[1], 10, 64)
	return KindOf(err).Errorf("row %d%s", earlier+row, err.Error()[len(match[0]):])
}
