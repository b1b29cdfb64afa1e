package load

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
)

// Post returns a call that sends the next of some JSON bodies, over connections that stay open.
func Post(url, token string, bodies [][]byte) Call {
	transport := &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}
	header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	return func(ctx context.Context, n int) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(bodies[n%len(bodies)]))
		if err != nil {
			return err
		}
		request.Header = header
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			reply, _ := io.ReadAll(response.Body)
			return fmt.Errorf("POST %s: %s: %s", url, response.Status, reply)
		}
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
}
