// Command metrics prints a server's /metrics page, so that the demo needs no
// curl.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: metrics http://HOST:PORT/metrics")
	}
	if err := printPage(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func printPage(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
