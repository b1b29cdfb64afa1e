package api

import (
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
)

// parts reads one table that a client streams in several messages.
type parts struct {
	service *service
	names   []string
	rows    int64 // so far
}

// add hands a message's rows, if it has any, to use. Column names hold until a
// message gives others.
func (p *parts) add(request rowsRequest, use func(*table.Table) error) error {
	if names := request.GetFeatureNames(); len(names) > 0 {
		p.names = names
	}
	if len(request.GetRows()) == 0 && request.GetPacked() == nil {
		return nil
	}
	table, err := p.service.table(request, p.names)
	if err != nil {
		return problem.AfterRows(p.rows, err)
	}
	p.rows += int64(table.Rows)
	return use(table)
}
