package api

import (
	"regexp"
	"strconv"

	"github.com/svmtree/svmtree/internal/dataset"
	"github.com/svmtree/svmtree/internal/problem"
)

// parts reads one table that a client streams in several messages.
type parts struct {
	service *service
	names   []string
	rows    int // so far
}

// add hands a message's rows, if it has any, to use. Column names hold until a
// message gives others.
func (p *parts) add(request rowsRequest, use func(*dataset.Table) error) error {
	if names := request.GetFeatureNames(); len(names) > 0 {
		p.names = names
	}
	if len(request.GetRows()) == 0 && request.GetPacked() == nil {
		return nil
	}
	table, err := p.service.table(request, p.names)
	if err == nil {
		err = use(table)
	}
	if err != nil {
		return p.renumber(err)
	}
	p.rows += table.Rows
	return nil
}

var leadingRow = regexp.MustCompile(`^row (\d+)`)

// renumber makes an error about a message's row count from the start of the stream.
func (p *parts) renumber(err error) error {
	match := leadingRow.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	row, _ := strconv.Atoi(match[1])
	return problem.KindOf(err).Errorf("row %d%s", p.rows+row, err.Error()[len(match[0]):])
}
