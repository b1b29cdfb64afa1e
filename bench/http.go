package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"

	"github.com/svmtree/svmtree/bench/internal/markdown"
	"github.com/svmtree/svmtree/bench/load"
	"github.com/svmtree/svmtree/examples/data"
	"github.com/svmtree/svmtree/internal/table"
)

// emptyHTTPMode serves a net/http handler that does nothing.
const emptyHTTPMode = "-empty-http"

func serveEmptyHTTP(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr())
	go func() { _ = http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func (b *bench) oneRowHTTPCalls(ctx context.Context) error {
	empty, stop, err := startRival(self(ctx, emptyHTTPMode))
	if err != nil {
		return err
	}
	defer stop()
	markdown.Header("set", "HTTP body", "svmtree", "empty net/http handler", "against it")
	return b.eachServed(ctx, []task{satimage, reference(data.Vehicle)}, func(ctx context.Context, t task, s served) error {
		for _, form := range []struct {
			name, path string
			body       func(row []float64) any
		}{
			{"named columns", "/v1/models/" + s.model + "/classify", namedRow},
			{"tensor", "/v2/models/" + s.model + "/infer", tensorRow},
		} {
			bodies := make([][]byte, s.testRows.Rows)
			for i := range bodies {
				if bodies[i], err = json.Marshal(form.body(s.testRows.Row(i))); err != nil {
					return err
				}
			}
			r, err := inTurns(ctx, manyCallers,
				load.Post("http://"+b.server.RESTAddr+form.path, b.server.Token, bodies), load.Post("http://"+empty.Target()+form.path, b.server.Token, bodies))
			if err != nil {
				return err
			}
			markdown.Line(t.name(), form.name, r[0].String(), r[1].String(), atLeast(r[0].PerSecond/r[1].PerSecond, 0.7))
		}
		return nil
	})
}

// namedRow keeps the columns in order, which a map would not.
func namedRow(row []float64) any {
	object := []byte("{")
	for j, cell := range row {
		object = fmt.Appendf(object, "%q:%v,", table.PositionName(j), cell)
	}
	object[len(object)-1] = '}'
	return map[string][]json.RawMessage{"rows": {object}}
}

func tensorRow(row []float64) any {
	return map[string][]map[string]any{"inputs": {{"name": "features", "datatype": "FP32", "shape": []int{1, len(row)}, "data": row}}}
}
