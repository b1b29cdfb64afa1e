package servertest

import (
	"io"
	"net/http"
	"testing"
)

// HTTPReply is a whole reply.
type HTTPReply struct {
	Status int
	Header http.Header
	Body   string
}

// Request makes an HTTP call on a connection of its own. Headers come as a name and then its value.
func Request(tb testing.TB, verb, url string, body io.Reader, headers ...string) HTTPReply {
	tb.Helper()
	reply, err := TryRequest(tb, &http.Transport{}, verb, url, body, headers...)
	Check(tb, err)
	return reply
}

// TryRequest is Request through a transport, which it leaves with no idle connection.
func TryRequest(tb testing.TB, transport *http.Transport, verb, url string, body io.Reader, headers ...string) (HTTPReply, error) {
	tb.Helper()
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(tb.Context(), verb, url, body)
	if err != nil {
		return HTTPReply{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return HTTPReply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return HTTPReply{response.StatusCode, response.Header, string(text)}, err
}
