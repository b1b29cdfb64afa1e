package api

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/api/guard"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// classifyBody is a ClassifyRequest in protobuf's JSON, except for its rows and routing.
type classifyBody struct {
	Rows    jsonRows       `json:"rows"`
	Routing string         `json:"routing"`
	Options jsontext.Value `json:",embed"`
}

func (s *inferenceService) httpClassify(ctx context.Context, call httpCall) (guard.Reply, error) {
	var body classifyBody
	// A column that is named twice is found later, and more cheaply.
	if err := decodeJSON(ctx, call.body, &body, jsontext.AllowDuplicateNames(true)); err != nil {
		return guard.Reply{}, err
	}
	var request svmtreev1.ClassifyRequest
	if len(body.Options) > 0 {
		if len(body.Options) > admission.SmallMessage {
			return guard.Reply{}, problem.Invalid.Errorf(`the options are too long; send the rows as {"rows": [{"COLUMN": VALUE, ...}, ...]}`)
		}
		if err := new(runtime.JSONPb).Unmarshal(body.Options, &request); err != nil {
			return guard.Reply{}, problem.Invalid.Errorf(`the request must be {"rows": [{"COLUMN": VALUE, ...}, ...]} and any options of Classify: %w`, err)
		}
	}
	if body.Routing != "" {
		const prefix = "ROUTING_"
		routing, known := svmtreev1.Routing_value[prefix+strings.TrimPrefix(strings.ToUpper(body.Routing), prefix)]
		if request.Routing = svmtreev1.Routing(routing); !known {
			return guard.Reply{}, problem.Invalid.Errorf("%v is %.32q; it must be membership, hard or piecewise", problem.Option("routing"), body.Routing)
		}
	}
	request.Model, request.Rows = reference(call.model, call.version), body.Rows.rows
	if body.Rows.names != nil {
		request.FeatureNames = body.Rows.names
	}
	return jsonReply(s.Classify(ctx, &request))
}

// jsonRows reads rows that are objects with named columns, or arrays in the model's order.
type jsonRows struct {
	rows    []*svmtreev1.Row
	names   []string       // of the first row; nil if it is an array
	columns map[string]int // their positions, once a row has another order
	given   []bool         // whether the current row has had each
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (j *jsonRows) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if token, err := d.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '[' || j.rows != nil {
		return problem.Invalid.Errorf(`"rows" must be one list, even of one row`)
	}
	for d.PeekKind() != ']' {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		row, first := &svmtreev1.Row{}, len(j.rows) == 0
		switch kind := token.Kind(); {
		case kind == '{' && first:
			j.names = make([]string, 0, usualWidth)
			err = j.readInOrder(d, row)
		case kind == '[' && j.names == nil:
			err = j.readInOrder(d, row)
		case kind == '{' && j.names != nil:
			err = j.readByName(d, row)
		default:
			err = problem.Invalid.Errorf("%v: the rows must all be objects, or all be lists", problem.Row(len(j.rows)))
		}
		if err != nil {
			return err
		}
		j.rows = append(j.rows, row)
	}
	_, err := d.ReadToken()
	return err
}

// usualWidth is the room made for a first row, whose width is not yet known.
const usualWidth = 40

// readInOrder reads an array, or the first object and its names.
func (j *jsonRows) readInOrder(d *jsontext.Decoder, row *svmtreev1.Row) error {
	width := usualWidth
	if len(j.rows) > 0 {
		last := j.rows[len(j.rows)-1]
		width = len(last.GetFeatures()) + len(last.GetValues())
	}
	row.Features = make([]float64, 0, width)
	var spelt strings.Builder // holds all the names, which saves an allocation for each
	if j.names != nil {
		spelt.Grow(8 * usualWidth)
	}
	for column := 0; d.PeekKind() != ']' && d.PeekKind() != '}'; column++ {
		if j.names != nil {
			name, err := d.ReadToken()
			if err != nil {
				return err
			}
			start := spelt.Len()
			spelt.WriteString(name.String())
			j.names = append(j.names, spelt.String()[start:])
		}
		if row.Values == nil {
			row.Features = append(row.Features, 0)
		} else {
			row.Values = append(row.Values, nil)
		}
		if err := readCell(d, row, column); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

// readByName reads a later object. It must have every column of the first, so
// that a misspelt name does not pass for a missing value.
func (j *jsonRows) readByName(d *jsontext.Decoder, row *svmtreev1.Row) error {
	row.Features = make([]float64, len(j.names))
	j.given = append(j.given[:0], make([]bool, len(j.names))...)
	for position := 0; d.PeekKind() != '}'; position++ {
		name, err := d.ReadToken()
		if err != nil {
			return err
		}
		switch column, ok := j.column(name.String(), position); {
		case !ok:
			err = d.SkipValue()
		case j.given[column]:
			err = problem.Invalid.Errorf("%v has %v twice", problem.Row(len(j.rows)), table.DescribeColumn(column, j.names[column]))
		default:
			j.given[column], err = true, readCell(d, row, column)
		}
		if err != nil {
			return err
		}
	}
	if column := slices.Index(j.given, false); column >= 0 {
		return problem.Invalid.Errorf("%v lacks %v, which the first row has; a missing value is written null",
			problem.Row(len(j.rows)), table.DescribeColumn(column, j.names[column]))
	}
	_, err := d.ReadToken()
	return err
}

func (j *jsonRows) column(name string, position int) (column int, ok bool) {
	if position < len(j.names) && j.names[position] == name {
		return position, true
	}
	if j.columns == nil {
		j.columns = make(map[string]int, len(j.names))
		for column, name := range j.names {
			j.columns[name] = column
		}
	}
	column, ok = j.columns[name]
	return column, ok
}

// readCell keeps a row in its features until it meets a cell that is no number.
func readCell(d *jsontext.Decoder, row *svmtreev1.Row, column int) error {
	var value *structpb.Value
	number := math.NaN()
	if kind := d.PeekKind(); kind == '[' || kind == '{' {
		value = structpb.NewListValue(nil) // refused later, as over gRPC
		if err := d.SkipValue(); err != nil {
			return err
		}
	} else {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		switch kind {
		case '0':
			number, _ = token.Float() // too large a one is infinite, and refused later
		case '"', 't', 'f':
			value = structpb.NewStringValue(token.String())
		}
	}
	if value != nil && row.Values == nil {
		row.Values = make([]*structpb.Value, len(row.Features), cap(row.Features))
		for i, feature := range row.Features {
			row.Values[i] = structpb.NewNumberValue(feature)
		}
		row.Features = nil
	}
	switch {
	case row.Values == nil:
		row.Features[column] = number
	case value == nil:
		row.Values[column] = structpb.NewNumberValue(number)
	default:
		row.Values[column] = value
	}
	return nil
}
