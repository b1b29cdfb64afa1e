package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/svmtree/svmtree/bench/load"
	"github.com/svmtree/svmtree/internal/features"
	"github.com/svmtree/svmtree/internal/table"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// emptyMode serves a Classify that does nothing, on grpc-go's defaults.
const emptyMode = "-empty"

type emptyService struct {
	svmtreev1.UnimplementedSVMTreeServiceServer
}

func (emptyService) Classify(context.Context, *svmtreev1.ClassifyRequest) (*svmtreev1.ClassifyResponse, error) {
	return &svmtreev1.ClassifyResponse{}, nil
}

func serveEmpty(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	svmtreev1.RegisterSVMTreeServiceServer(server, emptyService{})
	fmt.Println(listener.Addr())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		server.Stop()
	}()
	return server.Serve(listener)
}

// startRival starts a server that prints its address and runs until its input ends.
func startRival(command *exec.Cmd) (conn *grpc.ClientConn, stop func(), err error) {
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	address, err := bufio.NewReader(output).ReadString('\n')
	if err == nil {
		conn, err = load.Dial(strings.TrimSpace(address))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", command, err)
	}
	return conn, func() {
		conn.Close()
		input.Close()
		_ = command.Wait()
	}, nil
}

// callONNX sends one scaled row at a time to the server of peers/peer.py.
func callONNX(ctx context.Context, conn *grpc.ClientConn, t *table.Table) (load.Call, error) {
	schema, err := features.Fit(ctx, t, nil, table.Limits{})
	if err != nil {
		return nil, err
	}
	x, err := schema.Transform(t)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, n int) error {
		row, err := binary.Append(nil, binary.LittleEndian, x.Row(n%x.Rows))
		if err != nil {
			return err
		}
		return conn.Invoke(ctx, "/Peer/Classify", wrapperspb.Bytes(row), new(wrapperspb.Int64Value))
	}, nil
}
