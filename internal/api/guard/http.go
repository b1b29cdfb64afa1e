package guard

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"go.uber.org/zap"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/problem"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// Reply is the answer to an HTTP call.
type Reply struct {
	Status      int    // 200 if zero
	ContentType string // JSON if empty
	Body        []byte
}

func newHTTPServer(config Config) *http.Server {
	// It logs only what clients do wrong, such as a probe that skips the TLS handshake.
	log, _ := zap.NewStdLogAt(config.Log, zap.DebugLevel) // fails only for an unknown level
	return &http.Server{
		ReadHeaderTimeout: handshakeTime,
		ReadTimeout:       min(config.Limits.Stall, messageTime) + admission.CallPatience,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    headerBytes,
		ErrorLog:          log,
	}
}

// ServeREST serves HTTP/1.1 until the server stops. The routes must answer through Call.
func (s *Server) ServeREST(listener net.Listener) error {
	if s.config.TLS != nil {
		listener = tls.NewListener(listener, s.config.TLS)
	}
	if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// SetRoutes gives the handler of ServeREST.
func (s *Server) SetRoutes(routes http.Handler) { s.http.Handler = routes }

// Call answers an HTTP request as a call of a registered unary method, under
// that method's token, limits and metrics. It returns the status that it gave.
func (s *Server) Call(w http.ResponseWriter, r *http.Request, method string, answer func(ctx context.Context, body []byte) (Reply, error)) error {
	m, replied := s.methods[method], false
	caller, err := s.authorize(m, r.Header.Get("Authorization"))
	if err == nil {
		err = s.serve(r.Context(), m, caller, func(ctx context.Context) error {
			body, err := readBody(ctx, r)
			if err != nil {
				return err
			}
			reply, err := answer(ctx, body)
			if err == nil {
				err = admission.Cover(ctx, int64(len(reply.Body)))
			}
			if err != nil {
				return err
			}
			replied = true
			return s.write(w, reply)
		})
	}
	if err != nil && !replied {
		failure := status.Convert(err)
		s.Refuse(w, r, httpStatus(failure.Code()), failure)
	}
	return err
}

func readBody(ctx context.Context, r *http.Request) (body []byte, err error) {
	if r.ContentLength < 0 {
		body, err = readChunked(ctx, r.Body)
	} else if err = admission.Expect(ctx, r.ContentLength); err == nil {
		body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, body)
		err = networkError(err)
	}
	if err != nil {
		return nil, err
	}
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return body, nil
	case "gzip", "deflate":
		return decompress(ctx, body)
	default:
		return nil, problem.Invalid.Errorf("the Content-Encoding %.16q is unknown; use gzip or deflate", encoding)
	}
}

// readChunked reads a body of unknown length, and admits twice as much each time it runs out of room.
func readChunked(ctx context.Context, from io.Reader) ([]byte, error) {
	var body bytes.Buffer
	limit := admission.MessageLimit(ctx)
	for room := min(admission.SmallMessage, limit); ; room = min(2*room, limit) {
		if err := admission.Expect(ctx, room-int64(body.Len())); err != nil {
			return nil, err
		}
		switch _, err := body.ReadFrom(io.LimitReader(from, room+1-int64(body.Len()))); {
		case err != nil:
			return nil, networkError(err)
		case int64(body.Len()) <= room:
			return body.Bytes(), nil
		case room == limit:
			return nil, admission.Expect(ctx, limit+1)
		}
	}
}

func networkError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errStalled
	default:
		return readError(err)
	}
}

// write returns once the whole reply has left, so that its memory counts until then.
func (s *Server) write(w http.ResponseWriter, reply Reply) error {
	header := w.Header()
	header["Content-Type"] = []string{cmp.Or(reply.ContentType, "application/json")}
	header["Content-Length"] = []string{strconv.Itoa(len(reply.Body))}
	if s.leaving.Load() {
		header.Set("Connection", "close")
	}
	err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.config.Limits.Stall))
	if err == nil {
		w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
		_, err = w.Write(reply.Body)
	}
	return networkError(err)
}

func httpStatus(c codes.Code) int {
	if c == codes.ResourceExhausted { // a limit on size: the usual 429 would invite a retry
		return http.StatusRequestEntityTooLarge
	}
	return runtime.HTTPStatusFromCode(c)
}

// httpError is the Open Inference Protocol's error, with the details that gRPC gives.
type httpError struct {
	Error  string `json:"error"`
	Code   string `json:"code"`
	Row    int64  `json:"row,omitzero"`
	Column string `json:"column,omitzero"`
	Option string `json:"option,omitzero"`
}

// Refuse answers an HTTP request with an error.
func (s *Server) Refuse(w http.ResponseWriter, r *http.Request, httpStatus int, failure *status.Status) {
	reply := httpError{Error: failure.Message(), Code: code.Code(failure.Code()).String()}
	for _, detail := range failure.Details() {
		if named, ok := detail.(*svmtreev1.Problem); ok {
			reply.Row, reply.Column, reply.Option = named.GetRow(), named.GetColumn(), named.GetOption()
		}
	}
	switch httpStatus {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	body, _ := json.Marshal(reply, jsontext.AllowInvalidUTF8(true)) // nothing else can fail
	// Many clients read no reply until they have sent their whole request, and
	// would see only a broken connection. So the rest is read and dropped.
	control := http.NewResponseController(w)
	drop := r.Header.Get("Expect") == "" && control.EnableFullDuplex() == nil
	if s.write(w, Reply{Status: httpStatus, Body: append(body, '\n')}) == nil && drop && control.Flush() == nil {
		if _, err := io.Copy(io.Discard, r.Body); err != nil { // at the read timeout, if not before
			if conn, _, err := control.Hijack(); err == nil {
				conn.Close() // its next bytes are not a request
			}
		}
	}
}
