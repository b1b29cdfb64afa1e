// Command svmtree is the client of svmtree-server.
package main

import (
	"os"

	"github.com/svmtree/svmtree/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
